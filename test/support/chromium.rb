# frozen_string_literal: true

require "fileutils"
require "io/nonblock"
require "json"
require "timeout"
require "tmpdir"

# One tab of headless Chromium, driven by the DevTools protocol over a pair of pipes.
class Chromium
  NAMES = %w[chromium chromium-browser google-chrome].freeze
  FLAGS = %w[--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync
             --disable-component-update --disable-dev-shm-usage --hide-scrollbars --remote-debugging-pipe].freeze
  KEYS = { "Tab" => 9, "Enter" => 13, "ArrowLeft" => 37, "ArrowRight" => 39, "ArrowDown" => 40 }.freeze
  TIME_LIMIT = 90

  # CHROMIUM names it, where it is not on PATH.
  def self.path
    found = ENV.fetch("PATH").split(File::PATH_SEPARATOR).product(NAMES).map { |parts| File.join(*parts) }
    ENV.fetch("CHROMIUM") { found.find { |path| File.executable?(path) } }
  end

  def initialize
    @folder = Dir.mktmpdir("chromium")
    @events = []
    @serial = 0
    launch
    target = call("Target.createTarget", url: "about:blank")["targetId"]
    @session = call("Target.attachToTarget", targetId: target, flatten: true)["sessionId"]
    %w[Page Runtime Log Network].each { |domain| call("#{domain}.enable") }
    call("Page.setLifecycleEventsEnabled", enabled: true)
  end

  def close
    Process.kill(:KILL, -@pid)
    Process.wait(@pid)
    [@commands, @replies].each(&:close)
    FileUtils.rm_rf(@folder)
  end

  # Returns once the page has loaded and drawn itself.
  def visit(path, width: 1280, height: 900, scale: 1, dark: false)
    call("Emulation.setDeviceMetricsOverride", width:, height:, deviceScaleFactor: scale, mobile: false)
    call("Emulation.setEmulatedMedia", features: [{ name: "prefers-color-scheme", value: dark ? "dark" : "light" }])
    @events.clear
    @url = "file://#{File.expand_path(path).b.gsub(%r{[^\w/.-]}) { |byte| format("%%%02X", byte.ord) }}"
    loader = call("Page.navigate", url: @url).fetch("loaderId")
    @events << receive until loaded?(loader)
    settle
  end

  def evaluate(expression)
    reply = call("Runtime.evaluate", expression:, returnByValue: true, awaitPromise: true)
    raise "#{expression}: #{reply.dig("result", "description")}" if reply["exceptionDetails"]

    reply.dig("result", "value")
  end

  def texts(selector) = evaluate("[...document.querySelectorAll(#{selector.to_json})].map((each) => each.textContent)")

  # Clicks, with the mouse, the first that has this text.
  def click(selector, text)
    x, y = place(selector, text)
    %w[mousePressed mouseReleased].each { |type| mouse(type, x, y) }
    settle
  end

  def drag(selector, pixels)
    x, y = place(selector, "")
    %w[mouseMoved mousePressed].each { |type| mouse(type, x, y) }
    %w[mouseMoved mouseReleased].each { |type| mouse(type, x + pixels, y) }
    settle
  end

  def press(*keys)
    keys.product(%w[keyDown keyUp]).each do |key, type|
      text = { "Enter" => "\r" }.fetch(key) { key if key.size == 1 } if type == "keyDown"
      call("Input.dispatchKeyEvent", **{ type:, key:, text:, windowsVirtualKeyCode: KEYS[key] }.compact)
    end
    settle
  end

  # Since the last visit: errors and all else on the console, and dialogs.
  def complaints
    events("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening")
  end

  def requests = events("Network.requestWillBeSent").map { _1.dig("request", "url") }.grep_v(/\Adata:/) - [@url]

  def screenshot(path, top: 0, height: evaluate("document.documentElement.scrollHeight") - top)
    clip = { x: 0, y: top, width: evaluate("innerWidth"), height:, scale: 1 }
    File.binwrite(path, call("Page.captureScreenshot", clip:, captureBeyondViewport: true)["data"].unpack1("m"))
  end

  # Prints on A4, and returns the value that the expression had while the page was laid out for that.
  def print_to(path, expression = "null")
    evaluate("addEventListener('beforeprint', () => { window.printed = #{expression} }, { once: true })")
    pdf = call("Page.printToPDF", paperWidth: 8.27, paperHeight: 11.69)
    File.binwrite(path, pdf.fetch("data").unpack1("m"))
    settle
    evaluate("window.printed")
  end

  private

  def launch
    its_input, @commands = IO.pipe
    @replies, its_output = IO.pipe(Encoding::UTF_8)
    [its_input, its_output].each { |pipe| pipe.nonblock = false }
    @pid = spawn(Chromium.path, *FLAGS, *("--no-sandbox" if Process.euid.zero?), "--user-data-dir=#{@folder}",
                 "about:blank", 3 => its_input, 4 => its_output, %i[out err] => File::NULL, pgroup: true)
    [its_input, its_output].each(&:close)
  end

  def events(*names) = @events.select { |event| names.include?(event["method"]) }.map { |event| event["params"] }
  def settle = evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
  def receive = JSON.parse(Timeout.timeout(TIME_LIMIT) { @replies.readline("\0", chomp: true) })

  # On a busy machine, the page before may still be announcing its own load.
  def loaded?(loader) = events("Page.lifecycleEvent").any? { _1.values_at("name", "loaderId") == ["load", loader] }

  def mouse(type, across, down)
    call("Input.dispatchMouseEvent", type:, x: across, y: down, button: "left", clickCount: 1)
  end

  def place(selector, text)
    evaluate(<<~JS).tap { settle }
      { const found = [...document.querySelectorAll(#{selector.to_json})].find((each) => each.textContent.includes(#{text.to_json}));
        found.scrollIntoView({ block: "center" });
        const box = found.getBoundingClientRect();
        [box.x + box.width / 2, box.y + box.height / 2]; }
    JS
  end

  def call(method, **params)
    @commands.write(JSON.generate({ id: @serial += 1, method:, params:, sessionId: @session }.compact), "\0")
    until (message = receive)["id"] == @serial
      @events << message
    end
    message.fetch("result") { raise "#{method}: #{message["error"]}" }
  end
end
