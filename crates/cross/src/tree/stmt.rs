//! Statements.

use super::{Expr, Text, Var};

pub(crate) type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub(crate) enum Stmt {
    /// The expression is computed here. Once temporaries are placed, only those with side effects remain.
    Value(Expr),
    Store {
        place: Expr,
        value: Expr,
    },
    /// Made by `transform::Structure`.
    Declare {
        var: Var,
        value: Option<Expr>,
    },
    If {
        condition: Expr,
        branches: Box<[Block; 2]>,
        hint: Option<Hint>,
    },
    Loop(Box<Loop>),
    Switch {
        selector: Expr,
        cases: Box<[Case]>,
        hint: Option<Hint>,
    },
    /// Leaves the innermost loop or switch.
    Break,
    Continue,
    Return(Option<Expr>),
    Line {
        line: u32,
        file: Text,
    },
}

/// Until `transform::Structure` has run, only `body` and `continuing` are used.
#[derive(Clone, Debug, Default)]
pub(crate) struct Loop {
    /// At most one declaration.
    pub(crate) init: Block,
    pub(crate) test: Option<Test>,
    pub(crate) body: Block,
    /// Runs after the body and after `continue`. In the end it holds only what fits a `for` header.
    pub(crate) continuing: Block,
    pub(crate) hint: Option<Hint>,
}

/// What the shader's author asks the compiler to do with a loop or a selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hint {
    Unroll,
    DontUnroll,
    Flatten,
    DontFlatten,
}

/// The condition on which a loop goes on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Test {
    Before(Expr),
    After(Expr),
}

/// Control falls from the end of a case into the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Case {
    /// The bits of literals of the selector's type.
    pub(crate) values: Vec<u64>,
    pub(crate) is_default: bool,
    pub(crate) body: Block,
}

macro_rules! walks {
    ($operand:ident, $exprs:ident, $blocks:ident $(, $mut:tt)?) => {
        /// The statement's own expression. Of a store's two, this is the value.
        #[inline]
        pub(crate) fn $operand(&$($mut)? self) -> Option<&$($mut)? Expr> {
            match self {
                Stmt::Value(expr) | Stmt::Store { value: expr, .. } => Some(expr),
                Stmt::If { condition: expr, .. } | Stmt::Switch { selector: expr, .. } => Some(expr),
                Stmt::Declare { value: Some(expr), .. } | Stmt::Return(Some(expr)) => Some(expr),
                Stmt::Loop(repeat) => match &$($mut)? repeat.test {
                    Some(Test::Before(expr) | Test::After(expr)) => Some(expr),
                    None => None,
                },
                _ => None,
            }
        }

        /// The statement's own expressions.
        pub(crate) fn $exprs(&$($mut)? self) -> impl Iterator<Item = &$($mut)? Expr> {
            let (place, operand) = match self {
                Stmt::Store { place, value } => (Some(place), Some(value)),
                other => (None, other.$operand()),
            };
            place.into_iter().chain(operand)
        }

        /// The blocks directly inside, in the order in which they run.
        pub(crate) fn $blocks(&$($mut)? self) -> impl Iterator<Item = &$($mut)? Block> {
            let (fixed, cases): (_, &$($mut)? [Case]) = match self {
                Stmt::If { branches, .. } => {
                    let [accept, reject] = &$($mut)? **branches;
                    ([Some(accept), Some(reject), None], &$($mut)? [])
                }
                Stmt::Loop(repeat) => {
                    let Loop { init, body, continuing, .. } = &$($mut)? **repeat;
                    ([Some(init), Some(body), Some(continuing)], &$($mut)? [])
                }
                Stmt::Switch { cases, .. } => ([None, None, None], cases),
                _ => ([None, None, None], &$($mut)? []),
            };
            fixed.into_iter().map_while(|block| block).chain(cases.into_iter().map(|case| &$($mut)? case.body))
        }
    };
}

impl Stmt {
    pub(crate) fn any_returns(block: &[Stmt]) -> bool {
        Self::any(block, &|stmt| matches!(stmt, Self::Return(_)))
    }

    walks!(operand, exprs, blocks);
    walks!(operand_mut, exprs_mut, blocks_mut, mut);

    pub(crate) fn branch(condition: Expr, accept: Block, reject: Block) -> Self {
        Stmt::If { condition, branches: Box::new([accept, reject]), hint: None }
    }

    pub(crate) fn hint(&self) -> Option<Hint> {
        match self {
            Stmt::If { hint, .. } | Stmt::Switch { hint, .. } => *hint,
            Stmt::Loop(repeat) => repeat.hint,
            _ => None,
        }
    }

    pub(crate) fn has_blocks(&self) -> bool {
        matches!(self, Stmt::If { .. } | Stmt::Loop(_) | Stmt::Switch { .. })
    }

    pub(crate) fn is_jump(&self) -> bool {
        matches!(self, Stmt::Break | Stmt::Continue | Stmt::Return(_))
    }

    /// Whether a block has a `continue` of the loop around it.
    pub(crate) fn continues(block: &[Stmt]) -> bool {
        block.iter().any(|stmt| match stmt {
            Stmt::Continue => true,
            Stmt::Loop(_) => false,
            _ => stmt.has_blocks() && stmt.blocks().any(|inner| Stmt::continues(inner)),
        })
    }

    /// Whether `test` holds for a statement of a block or of the blocks within.
    pub(crate) fn any(block: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
        let any_in = |inner: &Block| !inner.is_empty() && Stmt::any(inner, test);
        for stmt in block {
            let is_found = test(stmt)
                || stmt.has_blocks()
                    && match stmt {
                        Stmt::If { branches, .. } => branches.iter().any(any_in),
                        Stmt::Loop(repeat) => [&repeat.init, &repeat.body, &repeat.continuing].into_iter().any(any_in),
                        Stmt::Switch { cases, .. } => cases.iter().any(|case| any_in(&case.body)),
                        _ => false,
                    };
            if is_found {
                return true;
            }
        }
        false
    }

    /// Calls `visit` on each statement of a block and of the blocks within, outer ones first.
    pub(crate) fn walk(block: &[Stmt], visit: &mut impl FnMut(&Stmt)) {
        for stmt in block {
            visit(stmt);
            if !stmt.has_blocks() {
                continue;
            }
            let mut enter = |inner: &Block| {
                if !inner.is_empty() {
                    Stmt::walk(inner, visit);
                }
            };
            match stmt {
                Stmt::If { branches, .. } => branches.iter().for_each(enter),
                Stmt::Loop(repeat) => [&repeat.init, &repeat.body, &repeat.continuing].into_iter().for_each(enter),
                Stmt::Switch { cases, .. } => cases.iter().for_each(|case| enter(&case.body)),
                _ => {}
            }
        }
    }

    /// [`walk`](Self::walk), for changes that add and remove no statement.
    pub(crate) fn walk_mut(block: &mut [Stmt], visit: &mut dyn FnMut(&mut Stmt)) {
        for stmt in block {
            visit(stmt);
            if stmt.has_blocks() {
                stmt.blocks_mut().for_each(|inner| Stmt::walk_mut(inner, visit));
            }
        }
    }

    /// Puts each statement of `added` before the one at its position in `block`. The positions must ascend.
    pub(crate) fn insert_all(block: &mut Block, added: Vec<(usize, Stmt)>) {
        // From the end, so that each statement moves only once.
        let mut unmoved = block.len();
        block.resize(unmoved + added.len(), Stmt::Break);
        for (earlier, (position, stmt)) in added.into_iter().enumerate().rev() {
            (position..unmoved).rev().for_each(|index| block.swap(index, index + earlier + 1));
            block[position + earlier] = stmt;
            unmoved = position;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inserted_statements_keep_their_order() {
        let value = |number| Stmt::Value(Expr::new(number));
        let mut block = vec![value(2), value(3), value(6)];
        Stmt::insert_all(&mut block, vec![(0, value(1)), (2, value(4)), (2, value(5)), (3, value(7))]);
        assert!(block.iter().filter_map(Stmt::operand).map(|expr| expr.index()).eq(1..=7), "{block:?}");
    }
}
