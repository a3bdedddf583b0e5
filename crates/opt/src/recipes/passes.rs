//! The whole pipelines, each as one pass.

use super::Goal;

passes! {
    title: "Pipelines",
    with_unknown: Runs,

    /// Optimize for speed.
    fn performance() {
        flag: "-O",
        run: |cx| Goal::Speed.run(cx),
    }

    /// Optimize for size.
    fn size() {
        flag: "-Os",
        traits: ONLY_SHRINKS,
        run: |cx| Goal::Size.run(cx),
    }

    /// Make a valid Vulkan module of what an HLSL compiler emits.
    fn legalize_hlsl() {
        flag: "--legalize-hlsl",
        run: |cx| Goal::Legality.run(cx),
    }
}
