"""Mistakes in the files that users write."""


class LineError(Exception):
    """A line of a word list or of the decisions file that cannot be used."""

    def __init__(self, file: str, line: int, problem: str) -> None:
        super().__init__(f"{file}, line {line}: {problem}")
        self.line = line
        self.problem = problem
