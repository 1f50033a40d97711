# frozen_string_literal: true

require_relative "method_wrapper"
require_relative "../support/constants"
require_relative "../support/guard"

module GvlCoz
  # Makes methods into points for one profile or recording, in a program with no marks. Each is wrapped once it
  # exists. The wrappers belong to the process, so that a call counts once however many have asked for it.
  class MethodPoints
    # Each wrapping keeps that definition alive, and a program may redefine a method without end.
    MOST_DEFINITIONS = 50

    @users = {}.compare_by_identity
    @wrappers = {}
    @attempts = Hash.new(0)
    @lock = Thread::Mutex.new

    class << self
      def add(user) = (@users[user] = Process.pid).then { update }
      def delete(user) = @users.delete(user).then { update }

      private

      # Never waits, since it may be in a signal handler. Whoever has the lock goes round again.
      def update
        @stale = true
        while @stale && @lock.try_lock
          begin
            @stale = false
            MethodSwap.undisturbed { rewrap }
          ensure
            @lock.unlock
          end
        end
      end

      # A forked child has its parent's wrappers, but not the profile or recording that wanted them.
      def rewrap
        @users.to_a.each { |user, pid| @users.delete(user) unless pid == Process.pid }
        users = @users.keys
        sites = sites_of(users.flat_map(&:marks))
        (@attempts.keys - sites.keys).each { |site| unwrap(site) }
        outcomes = sites.flat_map { |site, marks| wrap(site, marks).then { |done| marks.map { [_1.point, done] } } }
        users.each { |user| user.note(outcomes.to_h) }
      end

      # Timing a method also counts it.
      def sites_of(marks)
        chosen = marks.group_by(&:point).values.map { |same| same.find { _1.kind == :latency } || same.fetch(0) }
        chosen.group_by { |mark| site(mark.receivers, mark.point.rpartition(/[#.]/).last.to_sym) }
      end

      # A wrapper in the class is beneath what is prepended, so needs a method there that those go on to.
      def site(owner, name)
        [MethodSwap.beneath_prepended(owner, name) ? owner : owner.instance_method(name).owner, name]
      end

      def wrap(site, marks)
        wrapper = @wrappers[site]
        unless wrapper&.installed?
          return false if (@attempts[site] += 1) > MOST_DEFINITIONS

          wrapper&.remove
          wrapper = @wrappers[site] = MethodWrapper.for(site[0], site[1]) or return false
        end
        wrapper.marks = marks
        true
      rescue StandardError
        false # The class's own hook has refused.
      end

      def unwrap(site)
        @attempts.delete(site)
        Guard.attempt("putting #{site.last} back") { @wrappers.delete(site)&.remove }
      end
    end

    def initialize(progress:, latency:)
      @kinds = progress.to_h { |name| [name, :progress] }.merge(latency.to_h { |name| [name, :latency] })
      @wrapped = {}
    end

    # Call it again from time to time: a method may be defined later, or defined anew.
    def install = MethodPoints.add(self)
    def remove = MethodPoints.delete(self)

    def warnings
      @kinds.keys.reject { |name| @wrapped[name] }.map do |name|
        if @wrapped.key?(name)
          ["point_not_wrapped", "Some or all calls of #{name} were not counted: its class is frozen, refuses new " \
                                "methods, or keeps redefining it. Put GvlCoz.latency inside the method instead."]
        else
          ["point_not_found", "#{name} was never defined, so it could not be a point. Check its spelling."]
        end
      end
    end

    # For those of its methods that exist now.
    def marks
      @kinds.filter_map do |name, kind|
        owner_name, separator, method = name.rpartition(/[#.]/)
        owner = Constants.loaded(owner_name) or next
        owner = owner.singleton_class if separator == "."
        next unless owner.method_defined?(method) || owner.private_method_defined?(method)

        MethodWrapper::Mark.new(owner, name, kind)
      end
    end

    # Takes whether each name has a wrapper.
    def note(outcomes) = @wrapped.merge!(outcomes)
  end
  private_constant :MethodPoints
end
