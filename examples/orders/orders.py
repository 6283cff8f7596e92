"""A shop's orders, on SQLite."""
import sqlite3


def place(db: sqlite3.Connection, customer: int, code: str, total: int) -> None:
    db.execute("INSERT INTO orders (customer_id, code, currency, total) VALUES (?, ?, 'EUR', ?)",
               (customer, code, total))


def ship(db: sqlite3.Connection, code: str, day: str) -> None:
    db.execute("UPDATE orders SET shipped_on = ? WHERE code = ?", (day, code))


def urgent(db: sqlite3.Connection, limit: int) -> list[str]:
    """The codes of the large orders that still wait."""
    rows = db.execute("SELECT code FROM orders WHERE total > ? AND shipped_on IS NULL", (limit,))
    return [code for code, in rows]
