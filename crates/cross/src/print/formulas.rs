//! Formulas in a square matrix `a`, for the functions that a target has to supply.

pub(crate) fn determinant(size: usize) -> String {
    minor(&Vec::from_iter(0..size), &Vec::from_iter(0..size))
}

/// The columns of the adjugate, each as its components with commas between them.
pub(crate) fn adjugate(size: usize) -> Vec<String> {
    let without = |skipped: usize| Vec::from_iter((0..size).filter(|&index| index != skipped));
    let cofactor = |column: usize, row: usize| {
        format!("{}({})", ["", "-"][(column + row) % 2], minor(&without(row), &without(column)))
    };
    (0..size).map(|column| Vec::from_iter((0..size).map(|row| cofactor(column, row))).join(", ")).collect()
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
