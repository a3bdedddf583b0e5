//! libFuzzer around the target that `GUIDED_TARGET` names.
//!
//! A panic does not end the run. The smallest input for each one is kept in the folder `GUIDED_FINDINGS`.

#![no_main]

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

use fastrand::Rng;
use libfuzzer_sys::{Corpus, fuzz_crossover, fuzz_mutator, fuzz_target, fuzzer_mutate};
use spirv_kit::grammar::MAGIC;
use spirv_kit_fuzz_targets::mutation::Pieces;
use spirv_kit_fuzz_targets::{Input, TARGETS, Target};

/// How many words of a message tell one panic from another at the same place.
const GIST_WORDS: usize = 12;

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("GUIDED_TARGET").expect("GUIDED_TARGET is set");
    TARGETS.iter().find(|target| target.name == name).expect("GUIDED_TARGET names a target")
});
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

thread_local! {
    /// The length of the smallest input for each panic.
    static SMALLEST: RefCell<HashMap<u64, usize>> = RefCell::default();
}

/// libFuzzer saves an input that overflows the stack only if its handler has a stack of its own.
#[allow(unsafe_code, reason = "the standard library does this only for a `main` of its own")]
fn give_signals_a_stack() {
    let memory = vec![0u8; 1 << 20].leak();
    let stack = libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
    // SAFETY: the memory is never freed, and nothing else refers to it.
    unsafe { libc::sigaltstack(&stack, std::ptr::null_mut()) };
}

fn keep_finding(bytes: &[u8]) -> std::io::Result<()> {
    let panic = LAST_PANIC.lock().expect("the hook does not panic").clone();
    let (place, message) = panic.split_once('\n').unwrap_or_default();
    let gist = message.split_whitespace().filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
    let mut hasher = DefaultHasher::new();
    (place, Vec::from_iter(gist.take(GIST_WORDS))).hash(&mut hasher);
    let key = hasher.finish();
    if SMALLEST.with_borrow(|smallest| smallest.get(&key).is_some_and(|&length| length <= bytes.len())) {
        return Ok(());
    }
    SMALLEST.with_borrow_mut(|smallest| smallest.insert(key, bytes.len()));
    let path = PathBuf::from(std::env::var_os("GUIDED_FINDINGS").expect("GUIDED_FINDINGS is set"));
    let path = path.join(format!("{:08x}", key as u32));
    std::fs::write(path.with_extension("spv"), bytes)?;
    std::fs::write(path.with_extension("txt"), panic + "\n")
}

/// The modules of an input that is made of them.
fn modules(bytes: &[u8]) -> Option<Vec<Pieces>> {
    if matches!(TARGET.input, Input::Assembly | Input::Grammar) || bytes.is_empty() {
        return None;
    }
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(bytes);
    words.chunk_by(|_, &next| next != MAGIC).map(Pieces::split).collect()
}

fn store(modules: Vec<Pieces>, out: &mut [u8]) -> Option<usize> {
    let words = Vec::from_iter(modules.into_iter().flat_map(Pieces::join));
    let bytes = bytemuck::cast_slice(&words);
    out.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(bytes.len())
}

fuzz_target!(
    init: {
        give_signals_a_stack();
        std::panic::set_hook(Box::new(|panic| *LAST_PANIC.lock().expect("nothing else holds it") = panic.to_string()));
    },
    |bytes: &[u8]| -> Corpus {
        let outcome = std::panic::catch_unwind(|| (TARGET.run)(bytes));
        let kept = outcome.unwrap_or_else(|_| keep_finding(bytes).map(|()| None).expect("a finding can be written"));
        kept.map_or(Corpus::Reject, |()| Corpus::Keep)
    }
);

fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    let changed = modules(&bytes[..size]).filter(|_| random.u8(..8) > 0).and_then(|mut modules| {
        random.choice(&mut modules)?.change(&mut random);
        store(modules, &mut bytes[..max_size])
    });
    changed.unwrap_or_else(|| fuzzer_mutate(bytes, size, max_size))
});

fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    let mixed = modules(first).zip(modules(second)).and_then(|(mut modules, donors)| {
        random.choice(&mut modules)?.borrow_from(random.choice(&donors)?, &mut random);
        store(modules, out)
    });
    mixed.unwrap_or(0)
});
