//! Where the boxes and arrows of a dependency graph go. The template draws them.

use dagre::graph::Graph;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, Point, RankDir};
use serde_json::{Value, json};

use crate::plan::Diagram;

const BOX: (f64, f64) = (210.0, 66.0);
const MARGIN: f64 = 4.0;

/// Each task is to the right of all that it waits for.
pub fn laid_out(diagram: &Diagram) -> Value {
    let mut graph: Graph<NodeLabel, EdgeLabel> = Graph::new();
    for node in 0..diagram.nodes.len() {
        graph.set_node(
            node.to_string(),
            Some(NodeLabel { width: BOX.0, height: BOX.1, ..NodeLabel::default() }),
        );
    }
    for edge in &diagram.edges {
        graph.set_edge(edge.from.to_string(), edge.to.to_string(), Some(EdgeLabel::default()), None);
    }
    let spacing = LayoutOptions {
        nodesep: 12.0,
        edgesep: 8.0,
        ranksep: 64.0,
        marginx: MARGIN,
        marginy: MARGIN,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut graph, Some(LayoutOptions { rankdir: RankDir::LR, ..spacing }));

    let centre = |node: usize| {
        graph
            .node(&node.to_string())
            .and_then(|label| Some(Point::new(label.x?, label.y?)))
            .unwrap_or(Point::new(0.0, 0.0))
    };
    let (mut boxes, mut arrows, mut corners) = (Vec::new(), Vec::new(), Vec::new());
    for (at, node) in diagram.nodes.iter().enumerate() {
        let Point { x, y } = centre(at);
        boxes.push(json!({"node": node, "x": x - BOX.0 / 2.0, "y": y - BOX.1 / 2.0}));
        corners.push(Point::new(x + BOX.0 / 2.0, y + BOX.1 / 2.0));
    }
    let columns = Vec::from_iter((0..diagram.nodes.len()).map(|node| centre(node).x));
    for edge in &diagram.edges {
        let label = graph.edge(&edge.from.to_string(), &edge.to.to_string(), None);
        let bends = label
            .and_then(|label| label.points.get(1..label.points.len().saturating_sub(1)))
            .unwrap_or_default();

        arrows.push(
            json!({"path": arrow(centre(edge.from), bends, centre(edge.to), &columns), "tie": edge.tie}),
        );
        corners.extend_from_slice(bends);
    }
    let most = |of: fn(&Point) -> f64| corners.iter().map(of).fold(0.0, f64::max) + MARGIN;
    json!({
        "boxes": boxes,
        "arrows": arrows,
        "box": {"width": BOX.0, "height": BOX.1},
        "width": most(|point| point.x),
        "height": most(|point| point.y),
        "omitted": diagram.total - diagram.nodes.len(),
    })
}

/// It runs level through the gap that the layout left in each column, and curves only between columns.
fn arrow(from: Point, bends: &[Point], to: Point, columns: &[f64]) -> String {
    let half = BOX.0 / 2.0 * (to.x - from.x).signum();
    let gaps = bends.iter().filter(|bend| columns.iter().any(|column| (column - bend.x).abs() < 1.0));
    let (mut x, mut y) = (from.x + half, from.y);
    let mut path = format!("M{x:.0} {y:.0}");
    for next in gaps {
        path += &format!("{}h{:.0}", curve((x, y), (next.x - half, next.y)), 2.0 * half);
        (x, y) = (next.x + half, next.y);
    }
    path + &curve((x, y), (to.x - half, to.y))
}

fn curve((x, y): (f64, f64), (end_x, end_y): (f64, f64)) -> String {
    let middle = f64::midpoint(x, end_x);
    format!("C{middle:.0} {y:.0} {middle:.0} {end_y:.0} {end_x:.0} {end_y:.0}")
}
