//! The control flow as an SVG picture, with constructs nested and the instructions in their blocks.

mod arrange;
mod frames;

use spirv_kit_diagnostic::printable;
use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{ControlFlow, Entity, Function, InstRef, Module, Node, view};
use spirv_kit_text::{Names, show_instruction};

use crate::Error;
use crate::edges::EdgeKind;
use arrange::{Arranger, Point, Size};
use frames::{Frame, Member, Path};

/// Of the font in `STYLE`. Monospaced fonts are about 0.6 of their size wide.
const LETTER_WIDTH: f64 = 7.3;
const LINE_HEIGHT: f64 = 15.0;
const PADDING: f64 = 8.0;
/// A longer line is cut short.
const MAX_LETTERS: usize = 100;
/// A line is spelt in full before it is cut, so these keep long names from multiplying with long instructions. A module
/// with a longer name, and an instruction with more words, go by numbers.
const MAX_NAME_BYTES: usize = 4096;
const MAX_NAMED_WORDS: usize = 64;
const FUNCTION_GAP: f64 = 20.0;

/// Each rule starts at the picture's own class, so that it can stand in a page without styling the rest.
const STYLE: &str = r##"<style>
.spirv-cfg text { font: 12px "DejaVu Sans Mono", Menlo, Consolas, monospace; fill: #1f2328 }
.spirv-cfg .caption { fill: #57606a }
.spirv-cfg .label { font-weight: bold }
.spirv-cfg rect { fill: #fff; stroke: #57606a }
.spirv-cfg .function { fill: #f6f8fa; stroke: #afb8c1 }
.spirv-cfg .selection { fill: #ddf4ff; stroke: #54aeff }
.spirv-cfg .switch { fill: #fbefff; stroke: #c297ff }
.spirv-cfg .loop { fill: #fff8c5; stroke: #d4a72c }
.spirv-cfg .edge { fill: none; stroke: #1f2328 }
.spirv-cfg .merge { stroke: #6e7781; stroke-dasharray: 6 4 }
.spirv-cfg .continue { stroke: #6e7781; stroke-dasharray: 1.5 3 }
</style>
<marker id="spirv-cfg-arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto">
<path d="M0 0L8 4L0 8z" fill="#1f2328"/>
</marker>
"##;

/// A picture of every function, one below the other. Selections, switches and loops are frames around their blocks. A
/// merge edge is dashed and a continue edge is dotted.
///
/// Each block is a group with its label's id in `data-label`. The picture has no script and no link.
///
/// # Errors
/// If branches leave one construct for dozens of blocks, as they do in no valid module.
pub fn svg(module: &Module) -> Result<String, Error> {
    let mut given_names = module.insts().filter_map(|inst| inst.view::<view::Name<'_>>());
    let names = if given_names.all(|it| it.name.len() <= MAX_NAME_BYTES) { Names::new(module) } else { Names::raw() };
    let mut canvas = Canvas { module, names, shapes: String::new(), size: Size::default() };
    let mut arranger = Arranger::default();
    for function in module.functions() {
        canvas.function(function, &mut arranger)?;
    }
    let [width, height] = [canvas.size.width, canvas.size.height].map(|length| (length + FUNCTION_GAP).ceil());
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"spirv-cfg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\">\n{STYLE}{}</svg>\n",
        canvas.shapes
    ))
}

/// One line of text, short and fit to be shown.
struct Line(String);

impl Line {
    fn new(text: &str) -> Self {
        let cut = text.char_indices().nth(MAX_LETTERS).map(|(end, _)| end);
        let shown = printable(&text[..cut.unwrap_or(text.len())]);
        Self(if cut.is_some() { format!("{shown}...") } else { shown.into_owned() })
    }

    /// Letters of other scripts may be twice as wide.
    fn width(&self) -> f64 {
        self.0.chars().map(|letter| if letter.is_ascii() { LETTER_WIDTH } else { 2.0 * LETTER_WIDTH }).sum()
    }

    /// The line as an element. `row` counts the lines above it in the box at `corner`.
    fn element(&self, attributes: &str, corner: Point, row: usize) -> String {
        let escaped = self.0.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        // XML has no way to write these two.
        let escaped = escaped.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        let Point { x, y } = corner + Point { x: PADDING, y: LINE_HEIGHT * (row + 1) as f64 };
        format!("<text{attributes} x=\"{x:.0}\" y=\"{y:.0}\">{escaped}</text>\n")
    }
}

struct Canvas<'m> {
    module: &'m Module,
    names: Names,
    shapes: String,
    /// How far the shapes reach.
    size: Size,
}

impl Canvas<'_> {
    fn function(&mut self, function: Function, arranger: &mut Arranger) -> Result<(), Error> {
        let flow = ControlFlow::new(self.module, function);
        let texts = Vec::from_iter(flow.nodes().map(|node| self.text_of(&flow, node)));
        let sizes = Vec::from_iter(texts.iter().map(|lines| size_around(lines)));
        let mut frames = frames::lay_out(&flow, &sizes, arranger)?;

        let title = self.line_of(self.module.function_def(function));
        let least = size_around(std::slice::from_ref(&title));
        frames.body.size.width = frames.body.size.width.max(least.width);
        frames.body.size.height = frames.body.size.height.max(least.height);
        let origin = Point { x: FUNCTION_GAP, y: self.size.height + FUNCTION_GAP };
        self.size.width = self.size.width.max(origin.x + frames.body.size.width);
        self.size.height = origin.y + frames.body.size.height;
        self.frame("function", &title, &frames.body, origin);

        // An edge ends inside the frames that it enters, so the edges go on top of all.
        let mut edges = String::new();
        let mut pending = vec![(&frames.body, origin)];
        while let Some((frame, origin)) = pending.pop() {
            edges.extend(frame.paths.iter().map(|path| path_element(path, origin)));
            for &(member, corner) in &frame.members {
                let corner = origin + corner;
                match member {
                    Member::Block(node) => self.block(&flow, node, &texts[node.index()], corner),
                    Member::Construct(header) => {
                        let kind = self.kind_of_construct(&flow, header);
                        self.frame(kind, &Line::new(kind), &frames.constructs[header], corner);
                        pending.push((&frames.constructs[header], corner));
                    }
                }
            }
        }
        self.shapes += &edges;
        Ok(())
    }

    fn line_of(&self, inst: InstRef<'_>) -> Line {
        let names = if inst.words().len() <= MAX_NAMED_WORDS { &self.names } else { &Names::raw() };
        Line::new(&show_instruction(inst, names))
    }

    /// The label and the instructions of a block, less debug information.
    fn text_of(&self, flow: &ControlFlow, node: Node) -> Vec<Line> {
        let is_shown = |inst: &InstRef<'_>| !matches!(inst.op(), Op::Line | Op::NoLine) && !inst.is_debug_info();
        let insts = self.module.block_insts(flow.block(node)).filter(is_shown);
        let label = Line::new(&format!("{}:", self.names.show(flow.label(node))));
        [label].into_iter().chain(insts.map(|inst| self.line_of(inst))).collect()
    }

    fn kind_of_construct(&self, flow: &ControlFlow, header: Node) -> &'static str {
        let block = flow.block(header);
        match (self.module.merge_inst(block).map(InstRef::op), self.module.terminator(block).op()) {
            (Some(Op::LoopMerge), _) => "loop",
            (_, Op::Switch) => "switch",
            _ => "selection",
        }
    }

    fn frame(&mut self, class: &str, caption: &Line, frame: &Frame, corner: Point) {
        self.shapes += &rectangle(&format!(" class=\"{class}\" rx=\"6\""), corner, frame.size);
        self.shapes += &caption.element(" class=\"caption\"", corner, 0);
    }

    fn block(&mut self, flow: &ControlFlow, node: Node, lines: &[Line], corner: Point) {
        self.shapes += &format!("<g class=\"block\" data-label=\"{}\">\n", flow.label(node).0);
        self.shapes += &rectangle("", corner, size_around(lines));
        for (row, line) in lines.iter().enumerate() {
            self.shapes += &line.element(if row == 0 { " class=\"label\"" } else { "" }, corner, row);
        }
        self.shapes += "</g>\n";
    }
}

fn size_around(lines: &[Line]) -> Size {
    let widest = lines.iter().map(Line::width).fold(0.0, f64::max);
    Size { width: (widest + 2.0 * PADDING).ceil(), height: LINE_HEIGHT * lines.len() as f64 + PADDING }
}

fn rectangle(attributes: &str, Point { x, y }: Point, Size { width, height }: Size) -> String {
    format!("<rect{attributes} x=\"{x:.0}\" y=\"{y:.0}\" width=\"{width:.0}\" height=\"{height:.0}\"/>\n")
}

/// A smooth line through the points, which is upright at each of them.
fn path_element(path: &Path, origin: Point) -> String {
    let mut points = Vec::from_iter(path.points.iter().map(|&point| origin + point));
    // A step of no length would leave the arrowhead without a direction.
    points.dedup_by(|one, other| (one.x - other.x).abs() + (one.y - other.y).abs() < 1.5);
    let mut steps = format!("M{:.0} {:.0}", points[0].x, points[0].y);
    for &[from, Point { x, y }] in points.array_windows() {
        let middle = from.y.midpoint(y);
        steps += &if (from.x - x).abs() < 0.5 {
            format!("V{y:.0}")
        } else {
            format!("C{:.0} {middle:.0} {x:.0} {middle:.0} {x:.0} {y:.0}", from.x)
        };
    }
    let class = match path.kind {
        EdgeKind::Branch => "edge",
        EdgeKind::Merge => "edge merge",
        EdgeKind::Continue => "edge continue",
    };
    let arrow = if path.arrives { " marker-end=\"url(#spirv-cfg-arrow)\"" } else { "" };
    format!("<path class=\"{class}\" d=\"{steps}\"{arrow}/>\n")
}
