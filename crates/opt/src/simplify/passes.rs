//! The passes that each run a part of the simplifier.

use super::{Parts, ccp, run};

passes! {
    title: "Values",
    with_unknown: DoesWhatItCan,

    /// Propagate constants, through branches and loops too.
    fn ccp() {
        flag: "--ccp",
        run: |cx| {
            cx.each_function(ccp::propagate_constants)?;
            run(cx, Parts::ALGEBRA)
        },
    }

    /// Turn a chain of access chains into one.
    fn combine_access_chains() {
        flag: "--combine-access-chains",
        run: |cx| run(cx, Parts::CHAINS),
    }

    /// Take an element from where it was put in.
    fn eliminate_insert_extract() {
        flag: "--eliminate-insert-extract",
        run: |cx| run(cx, Parts::ALGEBRA),
    }

    /// Compute each value once.
    fn local_redundancy_elimination() {
        flag: "--local-redundancy-elimination",
        run: |cx| run(cx, Parts::NUMBERING),
    }

    /// Compute each value once.
    fn redundancy_elimination() {
        flag: "--redundancy-elimination",
        run: |cx| run(cx, Parts::NUMBERING),
    }

    /// Fold constants and apply algebraic identities.
    fn simplify_instructions() {
        flag: "--simplify-instructions",
        run: |cx| run(cx, Parts::ALGEBRA),
    }
}
