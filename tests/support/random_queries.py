"""Random statements, and ordinary SQLite tables with a trace's rows to run them on too."""

import random
import sqlite3

from support.queries import tuples

TIMES = {"time_ns", "start_ns", "end_ns", "duration_ns"}
COMPARISONS = ["=", "=", "!=", "<", "<=", ">", ">=", "IS", "IS NOT"]


def literal(value):
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Copy:
    def __init__(self, kerntide, tables, arguments):
        self.database = sqlite3.connect(":memory:")
        self.rows, self.columns = {}, {}
        for table in tables:
            declared = [(quoted(name), kind) for _, name, kind, *_ in
                        tuples(kerntide, f"PRAGMA table_info({table})", *arguments)
                        if kind != "BLOB"]
            self.columns[table] = [name for name, _ in declared]
            # The plus keeps an address from being shown in hexadecimal.
            values = ", ".join("+" + name for name in self.columns[table])
            self.rows[table] = tuples(kerntide, f"SELECT {values} FROM {table}", *arguments)
            self.database.execute(f"CREATE TABLE {table} ({', '.join(map(' '.join, declared))})")
            self.database.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(declared))})", self.rows[table])


class Statements:
    """The rows of each are fixed but for their order, unless it ends with an ORDER BY."""

    def __init__(self, copy, seed):
        self.copy, self.random = copy, random.Random(seed)
        self.pick = self.random.choice
        self.tables = [table for table, rows in copy.rows.items() if rows]

    def column(self, table):
        names = self.copy.columns[table]
        times = [name for name in names if name.strip('"') in TIMES]
        return self.pick(times if times and self.random.random() < 0.3 else names)

    def member(self, table, column):
        return self.pick(self.copy.rows[table])[self.copy.columns[table].index(column)]

    def value(self, table, column):
        value = self.member(table, column)
        text = literal(value)
        odd = ["NULL", "''", "-1", "0", "1e30", "x'41'", "'a'", literal(str(value)),
               f"{text} + 0.5", f"{text} * 1.0", f"CAST({text} AS TEXT)", f"(SELECT {text})",
               f"CAST({text} AS NUMERIC)", f"upper({text}) COLLATE NOCASE",
               literal(f"{value} ") + " COLLATE RTRIM"]
        return text if self.random.random() < 0.65 else self.pick(odd)

    def test(self, table, alias, depth=2):
        if depth and self.random.random() < 0.5:
            one, other = (self.test(table, alias, depth - 1) for _ in range(2))
            return f"({one} {self.pick(['AND', 'AND', 'OR', 'AND NOT'])} {other})"
        column, second = self.column(table), self.column(table)
        a, b, c = (self.value(table, column) for _ in range(3))
        name, sign = f"{alias}.{column}", self.pick(COMPARISONS)
        part = str(self.member(table, column))[:3]
        return self.pick([
            *[f"{name} {sign} {a}"] * 5, f"{a} {sign} {name}", f"{name} BETWEEN {a} AND {b}",
            f"{name} IN ({a}, {b}, {c})", f"{name} NOT IN ({a}, {b})", f"{name} IS NULL",
            f"{name} IS NOT NULL", f"{name} LIKE {literal(part.upper() + '%')}",
            f"{name} GLOB {literal(part + '*')}", f"CAST({name} AS TEXT) {sign} {a}",
            f"({name}, {alias}.{second}) {sign} ({a}, {self.value(table, second)})",
            f"{name} IN (SELECT {self.pick([column, second])} FROM {table} WHERE {column} > {a})"])

    def link(self, left, right, depth=1):
        if depth and self.random.random() < 0.5:
            one, other = (self.link(left, right, depth - 1) for _ in range(2))
            return f"({one} {self.pick(['AND', 'AND', 'AND', 'OR'])} {other})"
        a, b = self.column(left), self.column(right)
        b = a if a in self.copy.columns[right] and self.random.random() < 0.8 else b
        links = [f"a.{a} = b.{b}", f"a.{a} {self.pick(COMPARISONS)} b.{b}",
                 f"b.{b} BETWEEN a.{a} - 1000 AND a.{a} + 1e5", f"b.{b} = a.{a} || ''"]
        if left in ("activities", "waits") and b.strip('"') in TIMES:
            links.append(f"b.{b} BETWEEN a.start_ns AND a.start_ns + a.duration_ns")
        return self.pick(links)

    def of_one_table(self):
        table = self.pick(self.tables)
        x, y, z = (self.column(table) for _ in range(3))
        rows, other = (f"FROM {table} a WHERE {self.test(table, 'a')}" for _ in range(2))
        up, down = self.pick(["", "DESC", "NULLS LAST"]), self.pick(["", "DESC"])
        return self.pick([
            f"SELECT count(*), min(+{x}), max(+{y}) {rows}",
            f"SELECT +{x}, +{y} {rows} ORDER BY {x} {up}, {y} {down} LIMIT 7 OFFSET 2",
            f"SELECT count(*) FROM (SELECT {x} {rows} LIMIT 9 OFFSET 3)",
            f"SELECT count(*) FROM (SELECT DISTINCT {x}, {y} {rows})",
            f"SELECT +{x}, count(*), count(DISTINCT {y}) {rows} GROUP BY {x} ORDER BY {x} {up}",
            f"SELECT +{x}, +{y}, max(+{z}) {rows} GROUP BY {x}, {y} ORDER BY {x} {up}, {y} {down}",
            f"SELECT count(*), min(+{z}) {rows} GROUP BY {x} COLLATE NOCASE, {y} HAVING {y} > 0",
            f"SELECT sum(n) FROM (SELECT rank() OVER (PARTITION BY {x} ORDER BY {y}) n {rows})",
            f"SELECT (SELECT count(*) {rows}), (SELECT count(*) {other})",
            f"SELECT +{x} {rows} UNION SELECT +{y} {other} ORDER BY 1 LIMIT 20"])

    def of_two_tables(self):
        left, right = self.pick(self.tables), self.pick(self.tables)
        x, y, on = self.column(left), self.column(right), self.link(left, right)
        a, b = self.test(left, "a", 1), self.test(right, "b", 1)
        join = self.pick(["JOIN", "CROSS JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
        rows = f"FROM {left} a {join} {right} b ON {on} " + self.pick(
            [f"AND {b} WHERE {a}", f"AND {a} WHERE {b}", f"WHERE {a} AND {b}", f"AND {a} AND {b}"])
        return self.pick([
            f"SELECT count(*), count(a.{x}), max(+b.{y}) {rows}",
            f"SELECT +a.{x}, count(*), count(b.{y}) {rows} GROUP BY a.{x}",
            f"SELECT +b.{y}, count(*) {rows} GROUP BY b.{y} ORDER BY b.{y} DESC",
            f"SELECT count(*) FROM {left} a WHERE {a} AND EXISTS (SELECT 1 FROM {right} b "
            f"WHERE {on} AND {b})",
            f"SELECT sum((SELECT count(*) FROM {right} b WHERE {on} GROUP BY b.{y} ORDER BY b.{y}"
            f")) FROM {left} a WHERE {a}"])


def in_fixed_order(sql, rows):
    if "ORDER BY" in sql.rpartition(")")[2]:
        return rows
    return sorted(rows, key=lambda row: [(isinstance(value, str), value is None,
                                          0 if value is None else value) for value in row])
