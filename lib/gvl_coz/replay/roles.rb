# frozen_string_literal: true

module GvlCoz
  module Replay
    # What a wait in a method is for, or what the method holds while its block runs.
    module Roles
      NATIVE = 1

      # The numbers are frame_role's, in offline/replay/model.h.
      BY_NAME = {
        /\A(?:Thread::Mutex|(?:Thread::)?Monitor)#(?:mon_)?synchronize\z/ => 2,
        /\A(?:Thread::Mutex#lock|(?:Thread::)?Monitor#(?:mon_)?enter)\z/ => 3,
        # Rails sizes its pool by the thread count, and the advice says how many connections that takes.
        /\AActiveRecord::.*Pool#/ => 0,
        /Pool#(?:with|with_connection|hold)\z/ => 4,
        /\AThread::Queue#/ => 5,
        /\AThread::SizedQueue#/ => 6,
        /\A(?:Thread::Mutex#sleep|Thread::ConditionVariable#wait|(?:Thread::)?Monitor#wait_for_cond)\z/ => 7,
        /\AThread#(?:join|value)\z/ => 8,
        /\AThread\.pass\z/ => 9,
        /\A(?:IO|BasicSocket)#(?:write|syswrite|flush|send|sendmsg|puts|print|<<)\z/ => 10,
        /\A(?:IO|BasicSocket)[#.](?:read|sysread|gets|recv|wait|select)/ => 11,
        /\ALogger::LogDevice#/ => 12,
        /Selector(?:::\w+)?#select\z|Scheduler#run(?:_once!?)?\z/ => 13
      }.freeze
      ANY = Regexp.union(BY_NAME.keys)

      # A byte for each frame.
      def self.of(frames)
        frames.map do |name, _path, _line, native|
          next NATIVE if native
          next 0 unless ANY.match?(name.to_s)

          BY_NAME.find { |pattern, _role| pattern.match?(name.to_s) }&.last
        end.pack("C*")
      end
    end
  end
end
