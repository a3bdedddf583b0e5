//! Places boxes in rows, and routes the links between them. It knows nothing of SPIR-V.
//!
//! The `dagre` library finds a layered layout. Its time grows much faster than its graph, so a graph that is too large
//! for it becomes one column, with the links running beside it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use dagre::graph::{Graph, GraphOptions};
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankAlign};

/// The room between two rows, which links cross.
pub(super) const ROW_GAP: f64 = 30.0;
const BOX_GAP: f64 = 24.0;
const LINK_GAP: f64 = 10.0;
/// The largest graph that the library gets: its boxes, and the rows that its links may cross.
const MAX_WEIGHT: usize = 400;
/// The same for all the graphs of a picture together.
const MAX_TOTAL_WEIGHT: usize = 12_000;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
}

impl std::ops::Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Size {
    pub(super) width: f64,
    pub(super) height: f64,
}

/// Joins two boxes, by their indices. `upper` is the lesser, so there are no cycles.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) upper: usize,
    pub(super) lower: usize,
}

pub(super) struct Arrangement {
    /// The top left corner of each box.
    pub(super) corners: Vec<Point>,
    /// For each link two points or more, from the bottom of its upper box's row to the top of its lower box's.
    pub(super) routes: Vec<Vec<Point>>,
}

/// Arranges the graphs of one picture.
#[derive(Default)]
pub(super) struct Arranger {
    weight_so_far: usize,
}

impl Arranger {
    pub(super) fn arrange(&mut self, boxes: &[Size], links: &[Link]) -> Arrangement {
        let weight = weight(boxes, links);
        let is_affordable = weight <= MAX_WEIGHT && self.weight_so_far + weight <= MAX_TOTAL_WEIGHT;
        if is_affordable && let Some(arrangement) = in_layers(boxes, links) {
            self.weight_so_far += weight;
            return arrangement;
        }
        in_a_column(boxes, links)
    }
}

/// About how many nodes the library works on: it puts one of its own in each row that a link crosses.
fn weight(boxes: &[Size], links: &[Link]) -> usize {
    let mut downwards = links.to_vec();
    downwards.sort_by_key(|link| link.upper);
    let mut rows = vec![0; boxes.len()];
    for link in downwards {
        rows[link.lower] = rows[link.lower].max(rows[link.upper] + 1);
    }
    links.iter().fold(boxes.len(), |sum, link| sum.saturating_add(rows[link.lower] - rows[link.upper]))
}

fn in_layers(boxes: &[Size], links: &[Link]) -> Option<Arrangement> {
    let mut graph = Graph::with_options(GraphOptions { multigraph: true, ..GraphOptions::default() });
    for (index, &Size { width, height }) in boxes.iter().enumerate() {
        graph.set_node(index.to_string(), Some(NodeLabel { width, height, ..NodeLabel::default() }));
    }
    let names = |index: usize| [links[index].upper, links[index].lower, index].map(|number| number.to_string());
    for [upper, lower, name] in (0..links.len()).map(names) {
        graph.set_edge(upper, lower, Some(EdgeLabel::default()), Some(&name));
    }
    let options = LayoutOptions {
        nodesep: BOX_GAP,
        edgesep: LINK_GAP,
        ranksep: ROW_GAP,
        rank_align: RankAlign::Top,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut graph, Some(options));

    let corner = |index: usize| {
        let node = graph.node(&index.to_string())?;
        Some(Point { x: node.x? - node.width / 2.0, y: node.y? - node.height / 2.0 })
    };
    let route = |[upper, lower, name]: [String; 3]| route_through(&graph.edge(&upper, &lower, Some(&name))?.points);
    Some(Arrangement {
        corners: (0..boxes.len()).map(corner).collect::<Option<_>>()?,
        routes: (0..links.len()).map(names).map(route).collect::<Option<_>>()?,
    })
}

/// Between its ends, the library gives a point in each gap and each row by turns. A straight line between those could
/// cut through a tall box, so the route moves sideways only within the gaps.
fn route_through(points: &[dagre::Point]) -> Option<Vec<Point>> {
    let [_, inner @ .., _] = points else { return None };
    let last = inner.len().checked_sub(1)?;
    let crossing = |gap: usize| {
        let above = Point { x: inner[gap.saturating_sub(1)].x, y: inner[gap].y - ROW_GAP / 2.0 };
        let below = Point { x: inner[last.min(gap + 1)].x, y: inner[gap].y + ROW_GAP / 2.0 };
        [above, below]
    };
    Some((0..=last).step_by(2).flat_map(crossing).collect())
}

fn in_a_column(boxes: &[Size], links: &[Link]) -> Arrangement {
    let width = boxes.iter().map(|size| size.width).fold(0.0, f64::max);
    let mut corners = Vec::with_capacity(boxes.len());
    let mut y = 0.0;
    for size in boxes {
        corners.push(Point { x: (width - size.width) / 2.0, y });
        y += size.height + ROW_GAP;
    }

    let mut routes = vec![Vec::new(); links.len()];
    let mut downwards = Vec::from_iter(0..links.len());
    downwards.sort_by_key(|&index| links[index].upper);
    // Each track beside the column, with the box after which it is free again.
    let mut tracks = BinaryHeap::<Reverse<(usize, usize)>>::new();
    for index in downwards {
        let Link { upper, lower } = links[index];
        let start = Point { x: width / 2.0, y: corners[upper].y + boxes[upper].height };
        let end = Point { x: width / 2.0, y: corners[lower].y };
        if lower == upper + 1 {
            routes[index] = vec![start, end];
            continue;
        }
        let free = tracks.peek().is_some_and(|&Reverse((until, _))| until <= upper).then(|| tracks.pop()).flatten();
        let track = free.map_or(tracks.len(), |Reverse((_, track))| track);
        tracks.push(Reverse((lower, track)));
        let x = width + LINK_GAP * (track + 1) as f64;
        let beside = [start.y, start.y + ROW_GAP, end.y - ROW_GAP, end.y].map(|y| Point { x, y });
        routes[index] = beside.to_vec();
    }
    Arrangement { corners, routes }
}
