# Loads the libraries that a script starts by requiring, and then forks it for each case that dbassay orders.
# runtime/fork/server.h has the protocol.
module DbassayServe
  DESCRIPTOR = 3
  MOST_ORDER_BYTES = 32_768
  F_SETFL = 4
  F_SETOWN = 8
  F_SETSIG = 10
  O_ASYNC = 0x2000

  # The project's own files are left to each child, as they may run SQL.
  def self.load_libraries
    File.foreach($PROGRAM_NAME, mode: "rb") do |line|
      next if line.match?(/\A\s*(#|$)/)

      name = line[%r{\A\s*require[ (]\s*(["'])(\w[\w/-]*)\1\)?\s*(#|$)}, 2]
      break if !name || $LOAD_PATH.resolve_feature_path(name)&.last&.start_with?("#{Dir.pwd}/")

      require name
    end
  rescue SystemCallError, LoadError
    nil # the script will meet that itself
  end

  def self.open_files
    Dir.children("/proc/self/fd").map(&:to_i).select { |file| file > DESCRIPTOR && File.exist?("/proc/self/fd/#{file}") }
  end

  # Returns in each child, with its order. They share the position in the script, which Ruby is still reading.
  def self.serve(answer, files)
    channel = IO.for_fd(DESCRIPTOR, "r+b")
    positions = files.select { |file| File.file?("/proc/self/fd/#{file}") }
                     .map { |file| IO.for_fd(file, autoclose: false) }.to_h { |io| [io, io.sysseek(0, :CUR)] }
    lifeline = new_lifeline
    GC.start
    loop do
      channel.syswrite(answer.chr)
      order = channel.sysread(MOST_ORDER_BYTES)
      positions.each { |io, position| io.sysseek(position) }
      child = fork
      return order.tap { [channel, *lifeline].each(&:close) } unless child

      answer = supervise(child, lifeline)
    end
  rescue EOFError
    exit!
  end

  def self.new_lifeline
    IO.pipe.each do |pipe|
      pipe.fcntl(F_SETSIG, Signal.list["KILL"])
      pipe.fcntl(F_SETFL, O_ASYNC)
    end
  end

  def self.supervise(child, lifeline)
    lifeline.each { |pipe| pipe.fcntl(F_SETOWN, -child) }
    status = Process.wait2(child).last
    kill_group(child)
    status.exitstatus || (128 + status.termsig)
  end

  def self.kill_group(leader)
    Process.kill(:KILL, -leader)
  rescue Errno::ESRCH
    nil
  end

  def self.obey(order, replaced)
    Process.setsid
    words = order.split("\0", -1)[0..-2].each { |word| word.force_encoding("locale") }
    settings = words.take_while { |word| !word.empty? }
    ENV.update(settings.to_h { |setting| setting.b.split("=", 2) })
    ARGV[ARGV.size - replaced, replaced] = words.drop(settings.size + 1)
  end

  parent, given = ENV.delete("DBASSAY_SERVE").split.map(&:to_i)
  if parent == Process.ppid
    files = open_files
    load_libraries if ENV.fetch("DBASSAY_C_MUTANT", "").empty? # an extension reads that once
    replaced = [given, ARGV.size].min
    obey(serve(replaced, files), replaced) if Thread.list.one? && open_files == files
  end
end
