//! Lays a function out as nested frames, one for its body and one for each construct.
//!
//! Frames are made from the inside out, and each is one box of the frame around it. So the graphs that are arranged
//! stay small, however large the function is. The edges that leave a frame for one block meet at a *port*, go down to
//! the frame's *floor*, and continue as one edge of the frame around it.

use spirv_kit_ir::{ControlFlow, Entity, EntityMap, Node};

use super::arrange::{Arranger, Link, Point, ROW_GAP, Size};
use crate::Error;
use crate::edges::{EdgeKind, edges_from};

/// The room between a frame and what is in it, and that above it for its caption.
const MARGIN: f64 = 14.0;
const CAPTION: f64 = 26.0;
/// Structured control flow leaves a construct for only a few blocks. Without a limit, each level of a deep nest could
/// repeat all the edges of the levels in it.
const MAX_EXITS: usize = 32;
const PORT: Size = Size { width: 1.0, height: 1.0 };

/// What stands in a frame.
#[derive(Clone, Copy, Debug)]
pub(super) enum Member {
    Block(Node),
    /// The frame of the construct with this header.
    Construct(Node),
}

impl Member {
    fn first_node(self) -> Node {
        let (Self::Block(node) | Self::Construct(node)) = self;
        node
    }
}

/// The part of an edge that lies in one frame.
#[derive(Clone, Debug)]
pub(super) struct Path {
    pub(super) kind: EdgeKind,
    pub(super) points: Vec<Point>,
    /// Whether it ends at the edge's target, and so has an arrowhead.
    pub(super) arrives: bool,
}

/// Where an edge leads, and why.
type Destination = (Node, EdgeKind);

/// All points are relative to the frame's top left corner.
#[derive(Clone, Debug, Default)]
pub(super) struct Frame {
    pub(super) size: Size,
    /// Each with its top left corner.
    pub(super) members: Vec<(Member, Point)>,
    pub(super) paths: Vec<Path>,
    /// The middle of its header's top.
    entry: Point,
    /// The edges that leave it, each with the point at which it does.
    exits: Vec<(Destination, Point)>,
    /// The index after that of its last node.
    end: usize,
}

pub(super) struct Frames {
    pub(super) body: Frame,
    /// By their headers.
    pub(super) constructs: EntityMap<Node, Frame>,
}

/// An edge between two boxes of a frame, by their indices.
struct Edge {
    from: usize,
    to: usize,
    kind: EdgeKind,
    /// Where it leaves its first box, relative to that, if the box is a frame.
    exit: Option<Point>,
}

struct Framer<'a> {
    flow: &'a ControlFlow,
    block_sizes: &'a [Size],
    arranger: &'a mut Arranger,
    constructs: EntityMap<Node, Frame>,
}

/// `block_sizes` has the size of each node.
pub(super) fn lay_out(flow: &ControlFlow, block_sizes: &[Size], arranger: &mut Arranger) -> Result<Frames, Error> {
    let mut in_body = Vec::new();
    let mut in_construct = EntityMap::<Node, Vec<Member>>::with_len(block_sizes.len());
    for node in flow.nodes() {
        let is_header = flow.construct(node).is_some();
        if is_header {
            in_construct[node].push(Member::Block(node));
        }
        let around = flow.enclosing_construct(node).map_or(&mut in_body, |around| &mut in_construct[around.header]);
        around.push(if is_header { Member::Construct(node) } else { Member::Block(node) });
    }
    let mut framer = Framer { flow, block_sizes, arranger, constructs: EntityMap::with_len(block_sizes.len()) };
    // In structured order, a header comes before those inside its construct.
    for header in flow.nodes().rev().filter(|&node| flow.construct(node).is_some()) {
        framer.constructs[header] = framer.frame(&in_construct[header])?;
    }
    Ok(Frames { body: framer.frame(&in_body)?, constructs: framer.constructs })
}

impl Framer<'_> {
    fn frame_of(&self, member: Member) -> Option<&Frame> {
        match member {
            Member::Block(_) => None,
            Member::Construct(header) => Some(&self.constructs[header]),
        }
    }

    fn size_of(&self, member: Member) -> Size {
        self.frame_of(member).map_or(self.block_sizes[member.first_node().index()], |frame| frame.size)
    }

    /// `members` are in structured order, and cover a range of nodes.
    fn frame(&mut self, members: &[Member]) -> Result<Frame, Error> {
        let (Some(&first), Some(&last)) = (members.first(), members.last()) else { return Ok(Frame::default()) };
        let end = self.frame_of(last).map_or(last.first_node().index() + 1, |frame| frame.end);
        let (edges, ports) = self.edges_among(members, end)?;

        // The boxes are the members, the ports and the floor.
        let mut sizes = Vec::from_iter(members.iter().map(|&member| self.size_of(member)));
        let floor = members.len() + ports.len();
        sizes.resize(floor + 1, PORT);
        let linked = || edges.iter().filter(|edge| edge.from != edge.to);
        let mut links =
            Vec::from_iter(linked().map(|it| Link { upper: it.from.min(it.to), lower: it.from.max(it.to) }));
        // The floor lies under everything because each box with no other link below it gets one to the floor.
        let mut is_lowest = vec![true; floor];
        links.iter().for_each(|link| is_lowest[link.upper] = false);
        links.extend((0..floor).filter(|&index| is_lowest[index]).map(|upper| Link { upper, lower: floor }));

        let mut arrangement = self.arranger.arrange(&sizes, &links);
        let size = fit(&mut arrangement.corners, &mut arrangement.routes, &sizes);
        let boxes =
            Vec::from_iter(arrangement.corners.into_iter().zip(sizes).enumerate().map(|(index, (corner, size))| {
                let entry = members.get(index).and_then(|&member| self.frame_of(member)).map(|frame| frame.entry);
                Placed { corner, size, entry }
            }));

        let mut frame = Frame { size, end, ..Frame::default() };
        frame.members = members.iter().zip(&boxes).map(|(&member, placed)| (member, placed.corner)).collect();
        frame.entry = boxes[0].corner + Point { x: self.size_of(first).width / 2.0, y: 0.0 };
        // The ports have the last of the links.
        let port_routes = arrangement.routes.split_off(links.len() - ports.len());
        for (edge, route) in linked().zip(arrangement.routes) {
            let points = connect(&boxes[edge.from], &boxes[edge.to], edge, route);
            frame.paths.push(Path { kind: edge.kind, points, arrives: edge.to < members.len() });
        }
        for edge in edges.iter().filter(|edge| edge.from == edge.to) {
            frame.paths.push(Path { kind: edge.kind, points: boxes[edge.from].around(), arrives: true });
        }
        for ((destination, mut points), port) in ports.into_iter().zip(port_routes).zip(&boxes[members.len()..]) {
            // The frame ends above the floor's row, so the route stops short of that and goes straight out.
            points.pop();
            points[0].x = port.nearest(points[0].x);
            let exit = Point { x: points[points.len() - 1].x, y: size.height };
            points.insert(0, Point { x: points[0].x, y: port.corner.y });
            points.push(exit);
            frame.exits.push((destination, exit));
            frame.paths.push(Path { kind: destination.1, points, arrives: false });
        }
        Ok(frame)
    }

    /// The edges that start at `members`, and the destination of each port. `end` is the index after their last node.
    fn edges_among(&self, members: &[Member], end: usize) -> Result<(Vec<Edge>, Vec<Destination>), Error> {
        let first = members[0].first_node();
        let mut edges = Vec::new();
        let mut ports = Vec::new();
        for (from, &member) in members.iter().enumerate() {
            let leaving = match self.frame_of(member) {
                Some(frame) => Vec::from_iter(frame.exits.iter().map(|&(destination, exit)| (destination, Some(exit)))),
                None => edges_from(self.flow, member.first_node()).map(|destination| (destination, None)).collect(),
            };
            for (destination @ (target, kind), exit) in leaving {
                let to = if first <= target && target.index() < end {
                    members.partition_point(|member| member.first_node() <= target) - 1
                } else if let Some(port) = ports.iter().position(|&port| port == destination) {
                    members.len() + port
                } else if ports.len() < MAX_EXITS {
                    ports.push(destination);
                    members.len() + ports.len() - 1
                } else {
                    return Err(Error::TooManyExits { header: self.flow.label(first), limit: MAX_EXITS });
                };
                edges.push(Edge { from, to, kind, exit });
            }
        }
        Ok((edges, ports))
    }
}

/// Moves the boxes and routes to inside the margins, and gives the size of the frame. The last box is the floor.
fn fit(corners: &mut [Point], routes: &mut [Vec<Point>], sizes: &[Size]) -> Size {
    let sides = corners.iter().zip(sizes).flat_map(|(corner, size)| [corner.x, corner.x + size.width]);
    let all_x = sides.chain(routes.iter().flatten().map(|point| point.x));
    let left = all_x.clone().fold(f64::MAX, f64::min);
    let right = all_x.fold(f64::MIN, f64::max);
    let top = corners.iter().map(|corner| corner.y).fold(f64::MAX, f64::min);
    let shift = Point { x: MARGIN - left, y: CAPTION - top };
    corners.iter_mut().chain(routes.iter_mut().flatten()).for_each(|point| *point = *point + shift);
    let floor = corners[corners.len() - 1];
    Size { width: right - left + 2.0 * MARGIN, height: floor.y - ROW_GAP + MARGIN }
}

/// A box in its frame.
struct Placed {
    corner: Point,
    size: Size,
    /// Where edges end, relative to the corner, if it is a frame.
    entry: Option<Point>,
}

impl Placed {
    /// The nearest place to `x` at which an edge may touch the box.
    fn nearest(&self, x: f64) -> f64 {
        let inset = MARGIN.min(self.size.width / 2.0);
        x.min(self.corner.x + self.size.width - inset).max(self.corner.x + inset)
    }

    /// From its bottom, around its right side, to its top.
    fn around(&self) -> Vec<Point> {
        const DISTANCE: f64 = 10.0;
        let Size { width, height } = self.size;
        let inside = width - MARGIN;
        let outside = width + DISTANCE;
        let points = [(inside, height), (outside, height + DISTANCE), (outside, -2.0 * DISTANCE), (inside, 0.0)];
        points.map(|(x, y)| self.corner + Point { x, y }).to_vec()
    }
}

/// Extends a route, which runs downwards from row to row, to the boxes at its ends.
fn connect(from: &Placed, to: &Placed, edge: &Edge, mut route: Vec<Point>) -> Vec<Point> {
    let is_back_edge = edge.to < edge.from;
    if is_back_edge {
        route.reverse();
    }
    let last = route.len() - 1;
    let [start_y, end_y] = if is_back_edge { [0.0, to.size.height] } else { [from.size.height, 0.0] };
    let on_from = Point { x: from.nearest(route[0].x), y: from.corner.y + start_y };
    let on_to = Point { x: to.nearest(route[last].x), y: to.corner.y + end_y };
    let start = edge.exit.map_or(on_from, |exit| from.corner + exit);
    let end = to.entry.map_or(on_to, |entry| to.corner + entry);
    route[0].x = start.x;
    route[last].x = end.x;
    [&[start], &route[..], &[end]].concat()
}
