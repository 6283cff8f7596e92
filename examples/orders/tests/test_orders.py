"""These pass, and run every line of orders.py. dbassay shows what they still miss."""
import pathlib
import sqlite3
import unittest

import orders


class Orders(unittest.TestCase):
    db: sqlite3.Connection

    @classmethod
    def setUpClass(cls) -> None:
        cls.db = sqlite3.connect(":memory:")
        for migration in sorted(pathlib.Path("migrations").iterdir()):
            cls.db.executescript(migration.read_text())
        cls.db.executescript("INSERT INTO customers VALUES (1, 'ann@example.com', 'member', 30, NULL, 'DE')")

    def setUp(self) -> None:
        self.addCleanup(self.db.rollback)
        orders.place(self.db, 1, "AB-000001", 500)

    def test_large_order_is_urgent(self) -> None:
        self.assertEqual(orders.urgent(self.db, 100), ["AB-000001"])

    def test_second_order_is_urgent_too(self) -> None:
        orders.place(self.db, 1, "AB-000002", 900)
        self.assertEqual(len(orders.urgent(self.db, 100)), 2)

    def test_shipped_order_is_not_urgent(self) -> None:
        orders.ship(self.db, "AB-000001", "2025-03-01")
        self.assertEqual(orders.urgent(self.db, 100), [])
