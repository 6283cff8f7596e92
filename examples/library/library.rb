# library.rb borrow|return MEMBER BOOK DATE. It answers in JSON, and exits with 1 if it refuses.
require "json"
require "pg"

class Refusal < StandardError; end

def borrow(db, member, book, today)
  fines = db.exec_params("SELECT fines FROM members WHERE id = $1", [member]).first
  raise Refusal, "unknown member" unless fines
  raise Refusal, "unpaid fines" if fines["fines"].to_r >= 10

  taken = db.exec_params("UPDATE books SET on_shelf = on_shelf - 1 WHERE id = $1 AND on_shelf > 0", [book])
  raise Refusal, "no copy left" if taken.cmd_tuples.zero?

  db.exec_params("INSERT INTO loans (member_id, book_id, due_on) VALUES ($1, $2, $3::date + 21) RETURNING due_on",
                 [member, book, today]).first
rescue PG::UniqueViolation
  raise Refusal, "already borrowed"
end

def give_back(db, member, book, today)
  loan = db.exec_params("DELETE FROM loans WHERE member_id = $1 AND book_id = $2 RETURNING $3::date - due_on AS late",
                        [member, book, today]).first
  raise Refusal, "no such loan" unless loan

  late = [loan["late"].to_i, 0].max
  db.exec_params("UPDATE books SET on_shelf = on_shelf + 1 WHERE id = $1", [book])
  db.exec_params("UPDATE members SET fines = fines + 0.25 * $2::int WHERE id = $1", [member, late])
  { days_late: late }
end

action = { "borrow" => :borrow, "return" => :give_back }[ARGV.shift]
abort "usage: library.rb borrow|return MEMBER BOOK DATE" unless action && ARGV.size == 3
begin
  puts JSON.generate(PG.connect(ENV.fetch("DATABASE_URL")).transaction { |db| send(action, db, *ARGV) })
rescue Refusal => e
  puts JSON.generate(error: e.message)
  exit 1
end
