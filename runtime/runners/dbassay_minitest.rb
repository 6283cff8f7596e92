# Marks the tests of Minitest. Ruby loads this at its start, and it waits for Minitest to be defined.
module Dbassay
  # Tests stub the clock.
  CLOCK = Process.method(:clock_gettime)
  MARKS = ENV["DBASSAY_MARKS"]
  ORDER = ENV["DBASSAY_ORDER"]
  SKIP = ENV["DBASSAY_SKIP"]
  CHOSEN = ORDER || ENV["DBASSAY_TESTS"]

  def self.mark(verb, text = "")
    File.write(MARKS, text.scrub.gsub(/^/) { "#{verb} #{Process.pid} " }.chomp + "\n", mode: "a")
  rescue SystemCallError
    nil
  end

  def self.name_of(test_class, method)
    "#{test_class.name}##{method}".tr("\r\n\t", " ").rstrip
  end

  module Test
    def dbassay_run
      return dbassay_plain_run if ENV.key?("DBASSAY_TEST")

      begin
        Dbassay.mark("begin", ENV["DBASSAY_TEST"] = Dbassay.name_of(self.class, name))
        file, line = (self.class.instance_method(name).source_location if self.class.method_defined?(name))
        Dbassay.mark("at", "#{line} #{file.delete_prefix("#{Dir.pwd}/")}") if file
        start = CLOCK.call(Process::CLOCK_MONOTONIC)
        result = dbassay_plain_run
        outcome = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
        Dbassay.mark("say", result.failure.message) if outcome == "failed"
        Dbassay.mark("end", "#{outcome} #{CLOCK.call(Process::CLOCK_MONOTONIC) - start}")
        result
      ensure
        ENV.delete("DBASSAY_TEST")
      end
    end
  end

  module Choice
    def __run(reporter, _options)
      tests = Minitest::Runnable.runnables.flat_map { |owner| owner.runnable_methods.map { |name| [owner, name] } }
      by_name = tests.group_by { |owner, name| Dbassay.name_of(owner, name) }
      names = File.readlines(CHOSEN, chomp: true, encoding: "UTF-8")
      names = (by_name.keys - names) + names if ORDER
      names -= File.readlines(SKIP, chomp: true, encoding: "UTF-8") if SKIP
      names.flat_map { |name| by_name.fetch(name, []) }
           .each { |owner, name| Minitest::Runnable.run_one_method(owner, name, reporter) }
    end
  end

  if MARKS && !ENV.key?("DBASSAY_TEST")
    # Tests on several threads of one process could not be told apart.
    ENV["MT_CPU"] = "1"
    module_name = Module.instance_method(:name)
    TracePoint.new(:end) do |point|
      next unless module_name.bind(point.self).call == "Minitest::Test"

      # A prepended "run" would call itself without end once a gem, such as minitest-reporters, aliases it.
      point.self.include(Test)
      point.self.alias_method(:dbassay_plain_run, :run)
      point.self.alias_method(:run, :dbassay_run)
      Minitest.singleton_class.prepend(Choice) if CHOSEN
      point.disable
    end.enable
  end
end

require_relative "dbassay_serve" if ENV.key?("DBASSAY_SERVE")
