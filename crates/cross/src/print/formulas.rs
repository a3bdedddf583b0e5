//! Formulas in a square matrix `a`, for the functions that a target has to supply.

pub(crate) fn determinant(size: usize) -> String {
    minor(&Vec::from_iter(0..size), &Vec::from_iter(0..size))
}

/// The components of the adjugate, column by column, with commas between them.
pub(crate) fn adjugate(size: usize) -> String {
    let without = |skipped: usize| Vec::from_iter((0..size).filter(|&index| index != skipped));
    let cofactor = |index: usize| {
        let (column, row) = (index / size, index % size);
        format!("{}({})", ["", "-"][(column + row) % 2], minor(&without(row), &without(column)))
    };
    Vec::from_iter((0..size * size).map(cofactor)).join(", ")
}

/// The determinant of some columns and rows of `a`.
fn minor(columns: &[usize], rows: &[usize]) -> String {
    let (&first, rest) = columns.split_first().unwrap_or((&0, &[]));
    let term = |(position, &row): (usize, &usize)| {
        let sign = if position == 0 { "" } else { [" + ", " - "][position % 2] };
        let others = Vec::from_iter(rows.iter().copied().filter(|&other| other != row));
        match rest.len() {
            0 => format!("a[{first}][{row}]"),
            1 => format!("{sign}a[{first}][{row}] * {}", minor(rest, &others)),
            _ => format!("{sign}a[{first}][{row}] * ({})", minor(rest, &others)),
        }
    };
    rows.iter().enumerate().map(term).collect()
}
