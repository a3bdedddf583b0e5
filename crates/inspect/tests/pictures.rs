//! The drawings of generated control flow: everything is there, nothing overlaps, and names stay text.

use fastrand::Rng;
use spirv_kit_inspect::{Error, dot, sources, svg};
use spirv_kit_ir::Module;
use spirv_kit_text::assemble;

fn module(text: &str) -> Module {
    spirv_kit_binary::read(&assemble(text, &Default::default()).unwrap()).unwrap()
}

fn function(body: &str) -> Module {
    module(&format!(
        "%void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 0 %one = OpConstant %int 1
         %main = OpFunction %void None %action %entry = OpLabel\n{body}\nOpReturn OpFunctionEnd"
    ))
}

/// Writes structured code that starts and ends inside a block.
struct Generator {
    random: Rng,
    labels: usize,
}

impl Generator {
    /// `escape` is the merge block of the innermost loop.
    fn code(&mut self, depth: u32, escape: Option<&str>) -> String {
        let count = if depth == 0 { 0 } else { self.random.usize(1..3) };
        (0..count).map(|_| self.construct(depth - 1, escape)).collect()
    }

    fn construct(&mut self, depth: u32, escape: Option<&str>) -> String {
        self.labels += 1;
        let [one, other, merge] = ["one", "other", "merge"].map(|name| format!("%{name}{}", self.labels));
        let inside = match (self.random.u8(..4), escape) {
            (0, _) => format!(
                "OpBranch {one} {one} = OpLabel OpLoopMerge {merge} {other} None OpBranch {one}_body
                 {one}_body = OpLabel {} OpBranch {other} {other} = OpLabel OpBranchConditional %one {one} {merge}",
                self.code(depth, Some(&merge))
            ),
            (1, Some(escape)) => format!(
                "OpSelectionMerge {merge} None OpBranchConditional %one {one} {merge} {one} = OpLabel OpBranch {escape}"
            ),
            (2, _) => format!(
                "OpSelectionMerge {merge} None OpSwitch %one {merge} 1 {one} 2 {other}
                 {one} = OpLabel {} OpBranch {other} {other} = OpLabel OpReturn",
                self.code(depth, escape)
            ),
            _ => format!(
                "OpSelectionMerge {merge} None OpBranchConditional %one {one} {other}
                 {one} = OpLabel {} OpBranch {merge} {other} = OpLabel {} OpBranch {merge}",
                self.code(depth, escape),
                self.code(depth, escape)
            ),
        };
        format!("{inside}\n{merge} = OpLabel\n")
    }
}

#[derive(Clone, Copy, Debug)]
struct Rectangle {
    left: f64,
    top: f64,
    right: f64,
    bottom: f64,
}

impl Rectangle {
    fn of(element: roxmltree::Node<'_, '_>) -> Self {
        let [left, top, width, height] =
            ["x", "y", "width", "height"].map(|name| element.attribute(name).unwrap().parse::<f64>().unwrap());
        Self { left, top, right: left + width, bottom: top + height }
    }

    fn holds(self, other: Self) -> bool {
        self.left < other.left && self.top < other.top && other.right < self.right && other.bottom < self.bottom
    }

    fn is_apart_from(self, other: Self) -> bool {
        self.right < other.left || other.right < self.left || self.bottom < other.top || other.bottom < self.top
    }
}

/// Checks the picture against the module's blocks and constructs, and gives how deep its rectangles nest.
#[track_caller]
fn check_picture(module: &Module) -> usize {
    let picture = svg(module).unwrap();
    assert_eq!(svg(module).unwrap(), picture, "two runs differ");
    let document = roxmltree::Document::parse(&picture).unwrap();
    let rectangles = Vec::from_iter(document.descendants().filter(|it| it.has_tag_name("rect")).map(Rectangle::of));
    let blocks = Vec::from_iter(module.functions().flat_map(|function| module.blocks(function)));
    let constructs = blocks.iter().filter(|&&block| module.merge_inst(block).is_some()).count();
    assert_eq!(rectangles.len(), blocks.len() + constructs + 1);

    let mut deepest = 0;
    for (index, &rectangle) in rectangles.iter().enumerate() {
        // A frame is drawn before what it holds.
        let earlier = &rectangles[..index];
        assert!(earlier.iter().all(|it| it.holds(rectangle) || it.is_apart_from(rectangle)), "{rectangle:?} overlaps");
        deepest = deepest.max(earlier.iter().filter(|it| it.holds(rectangle)).count());
    }
    deepest
}

#[test]
fn blocks_and_constructs_nest_and_do_not_overlap() {
    for seed in 0..12 {
        let module = function(&Generator { random: Rng::with_seed(seed), labels: 0 }.code(3, None));
        assert!((2..=4).contains(&check_picture(&module)), "seed {seed}");
    }
}

#[test]
fn a_graph_too_large_for_the_library_is_still_drawn() {
    let cases = String::from_iter((0..300).map(|case| format!(" {case} %case{case}")));
    let blocks = String::from_iter((0..300).map(|case| format!("%case{case} = OpLabel OpBranch %merge\n")));
    let module =
        function(&format!("OpSelectionMerge %merge None OpSwitch %one %merge{cases}\n{blocks}%merge = OpLabel"));
    assert_eq!(check_picture(&module), 2);
}

#[test]
fn unstructured_and_unreachable_blocks_are_drawn() {
    let module = function(
        "OpBranchConditional %one %left %right %left = OpLabel OpBranchConditional %one %left %right
         %right = OpLabel OpBranchConditional %one %left %nowhere %lost = OpLabel OpBranch %right %last = OpLabel",
    );
    assert_eq!(check_picture(&module), 1);
}

#[test]
fn a_construct_with_exits_everywhere_is_refused() {
    let cases = String::from_iter((0..40).map(|case| format!(" {case} %after{case}")));
    let after = String::from_iter((0..40).map(|case| format!("OpBranch %after{case} %after{case} = OpLabel\n")));
    let module =
        function(&format!("OpSelectionMerge %merge None OpSwitch %one %merge{cases} %merge = OpLabel {after}"));
    let error = svg(&module).unwrap_err();
    assert_eq!(error.to_string(), "branches leave the construct at %6 for more than 32 blocks");
}

#[test]
fn hostile_names_and_strings_stay_text() {
    const HOSTILE: &str = "\\\"];]]></text><script>&\x1b[2J\n\u{ffff}\\\\";
    let module = module(&format!(
        "OpName %main \"{HOSTILE}\" OpName %entry \"{HOSTILE}\" %void = OpTypeVoid %action = OpTypeFunction %void
         %main = OpFunction %void None %action %entry = OpLabel OpSourceExtension \"{HOSTILE}\" OpReturn OpFunctionEnd"
    ));
    let picture = svg(&module).unwrap();
    let document = roxmltree::Document::parse(&picture).unwrap();
    assert!(!document.descendants().any(|element| element.has_tag_name("script")));
    assert!(
        document.descendants().filter_map(|it| it.text()).any(|text| text.contains(r"</text><script>&\u{1b}[2J\n"))
    );

    let graph = dot(&module);
    let entry = graph.lines().find(|line| line.contains("entry")).unwrap();
    assert!(entry.matches('"').count() == 2 && entry.matches('\\').count() == 1 && entry.ends_with("box];"), "{entry}");
}

#[test]
fn sources_that_repeat_one_string_without_end_are_refused() {
    let module = module(&format!(
        "%set = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\" %text = OpString \"{}\" %void = OpTypeVoid
         %source = OpExtInst %void %set DebugSource %text %text\n{}",
        "x".repeat(10_000),
        String::from_iter(
            (0..100).map(|part| format!("%part{part} = OpExtInst %void %set DebugSourceContinued %text\n"))
        )
    ));
    assert!(matches!(sources(&module), Err(Error::SourcesTooLarge { .. })));
}
