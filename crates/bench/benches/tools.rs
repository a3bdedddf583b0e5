//! Benchmarks for tuning, on generated modules: `cargo bench -p spirv-kit-bench [FILTER]`.

use criterion::{Criterion, Throughput};
use spirv_kit::{TargetEnv, binary, text, val};
use spirv_kit_bench::corpus::instructions;
use spirv_kit_bench::generate::SHAPES;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for shape in SHAPES {
        let source = shape.text(2_000);
        let words = text::assemble(&source, &Default::default()).unwrap();
        let module = binary::read(&words).unwrap();

        let mut group = criterion.benchmark_group(shape.name);
        group.throughput(Throughput::Elements(instructions(&words).count() as u64));
        group.bench_function("read", |bench| bench.iter(|| binary::read(&words).unwrap()));
        group.bench_function("write", |bench| bench.iter(|| binary::write(&module)));
        group.bench_function("dis", |bench| bench.iter(|| text::disassemble(&words, &Default::default()).unwrap()));
        group.bench_function("as", |bench| bench.iter(|| text::assemble(&source, &Default::default()).unwrap()));
        group.bench_function("val", |bench| bench.iter(|| val::validate(&module, TargetEnv::Vulkan1_3).unwrap()));
        group.finish();
    }
    criterion.final_summary();
}
