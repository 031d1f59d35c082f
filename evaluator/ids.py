"""A solution's ids, and the matching of a submission's rows to them."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evaluator.errors import EXAMPLES, InputError, counted, listing, quote
from evaluator.reading import Table
from evaluator.reading.values import EXACT_BELOW, identifiers, numbers, text, whole_numbers


class Ids:
    """Unique ids: 64-bit integers, or text. `order` lists the rows from the lowest id."""

    def __init__(self, table: Table) -> None:
        given = table.column("id")
        assert given is not None
        self._column = identifiers(given).combine_chunks()
        self.are_text = self._column.type == pa.string()
        if self.are_text:
            _check_text_ids(table, given, self._column)
            self.order = pc.sort_indices(self._column).to_numpy().astype(np.intp)
        else:
            self.order = _argsort(self.values)
        ordered = self._column.take(self.order)
        repeats = pc.equal(ordered[1:], ordered[:-1]).to_numpy(False)
        if repeats.any():
            faulty = np.zeros(len(self), dtype=bool)
            faulty[self.order[1:][repeats]] = True
            raise InputError(_repeated(table, faulty))
        self._sorted = None if self.are_text else ordered.to_numpy()

    def __len__(self) -> int:
        return len(self._column)

    @cached_property
    def values(self) -> np.ndarray:
        return self._column.to_numpy(zero_copy_only=False)

    @property
    def type(self) -> pa.DataType:
        return self._column.type

    def align(self, table: Table) -> np.ndarray | slice:
        """The index that puts the table's rows in our order. Raises InputError if there is none."""
        given = table.column("id")
        assert given is not None
        ours = pa.chunked_array([self._column])
        if given.type == self.type and given.equals(ours):
            return slice(None)
        if self.are_text:
            rows = pc.index_in(text(given), self._column).fill_null(-1).to_numpy()
        else:
            values, bad = whole_numbers(given, self.values.dtype.type)
            if len(values) == len(self) and not bad.any():
                order = _argsort(values)
                if np.array_equal(values[order], self._sorted):
                    index = np.empty_like(order)
                    index[self.order] = order
                    return index
            rows = pc.index_in(pa.array(values, mask=bad), self._column).fill_null(-1).to_numpy()
        # The extra last place collects the strangers; a repeated id keeps its first row.
        index = np.full(len(self) + 1, -1)
        index[rows[::-1]] = np.arange(len(rows))[::-1]
        if len(rows) == len(self) and index[:-1].min() >= 0:
            return index[:-1]
        raise InputError(self._mismatches(table, rows, index))

    def _mismatches(self, table: Table, rows: np.ndarray, index: np.ndarray) -> list[str]:
        strangers, missing = rows < 0, np.flatnonzero(index[:-1] < 0)
        repeats = ~strangers & (index[rows] != np.arange(len(rows)))
        faults = []
        if strangers.any():
            faults.append(
                f"{counted(strangers.sum(), 'row')} with an id that is not in the test file: "
                f"{table.examples('id', strangers)}. {self._cause(table, strangers)}"
            )
        if repeats.any():
            faults.append(_repeated(table, repeats))
        if len(missing):
            # The solution's own row order might follow the labels or the splits.
            first = self.order[index[self.order] < 0][:EXAMPLES]
            shown = [quote(value) for value in self._column.take(first).to_pylist()]
            faults.append(
                f"{counted(len(missing), 'id')} of the test file's {len(self):,} "
                f"{'is' if len(missing) == 1 else 'are'} missing: {listing(shown, len(missing))}. "
                "Give every test event one row."
            )
        return faults

    def _cause(self, table: Table, strangers: np.ndarray) -> str:
        given = table.column("id")
        values, _ = numbers(given.filter(strangers)[:1000])  # type: ignore[union-attr]
        if self.are_text and not np.isnan(values).any():
            ours = pc.ascii_ltrim(self._column, "0")
            if pc.all(pc.is_in(text(given.filter(strangers)[:1000]), ours)).as_py():  # type: ignore[union-attr]
                return "They have lost their leading zeros: read and write the ids as text."
        if not self.are_text and (np.abs(values) >= EXACT_BELOW).all():
            return "Ids this large lose digits in a float or a spreadsheet: keep them as integers."
        if strangers.sum() > len(strangers) / 10 or len(strangers) > 1.1 * len(self):
            return (
                "The file seems made for the training set or for another challenge: predict this "
                "challenge's test file, and keep its ids."
            )
        return "Copy the ids from the test file unchanged, and remove any other rows."


def _repeated(table: Table, faulty: np.ndarray) -> str:
    return (
        f"{counted(faulty.sum(), 'row')} with a repeated id: {table.examples('id', faulty)}. "
        "Each id must appear exactly once."
    )


def _check_text_ids(table: Table, given: pa.ChunkedArray, ids: pa.Array) -> None:
    if (empty := pc.equal(ids, "").to_numpy(False)).any():
        raise InputError(f"Every row needs an id: it is {table.examples('id', empty)}.")
    if pa.types.is_floating(given.type):
        raise InputError(
            f"Ids stored as floats must be whole and below 2^53, unlike "
            f"{table.examples('id', whole_numbers(given)[1])}. Store them as integers or text."
        )
    if (garbled := pc.match_substring(ids, "\ufffd").to_numpy(False)).any():
        raise InputError(f"Some ids are not UTF-8: {table.examples('id', garbled)}. Save as UTF-8.")


def _argsort(values: np.ndarray) -> np.ndarray:
    """Sorting each id with its row in the low bits is several times faster than an argsort."""
    bits, low = len(values).bit_length(), values.min()
    if (int(values.max()) - int(low)).bit_length() + bits > 63:
        return np.argsort(values)
    keys = (values - low).view(np.int64)
    keys <<= bits
    keys |= np.arange(len(values))
    keys.sort()
    keys &= (1 << bits) - 1
    return keys
