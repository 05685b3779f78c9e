//! Sketching a verdict: the shape that was tested, and the hitbox that it had to touch.

use backswing_arena::draw::Color;
use backswing_shared::{Body, Decision, Pos, Pos3, Rect, SeenRecord, Shape, UNITS_PER_PX, Verdict};

use super::sketch::{Glyph, Pen, Sketch};
use crate::findings::Tone;

/// A curve is drawn as so many straight lines.
const CURVE_PIECES: i64 = 12;
/// Two places nearer than this look like one.
const APART: i32 = 2 * UNITS_PER_PX;
/// The size of the ring that stands for a player's centre.
const CENTRE: i32 = 8 * UNITS_PER_PX;

pub(super) fn draw_verdict(sketch: &mut Sketch, decision: &Decision, threat: bool) {
    let color = color_of(decision, threat);
    draw_shape(sketch, decision, threat, color);
    if let Some(pos) = decision.target_pos {
        draw_hitbox(sketch, pos, decision, Pen::filled(color));
    }
    if decision.verdict == Verdict::Blocked {
        draw_cover(sketch, decision);
    }
}

/// Shows the host's picture against the guest's, where they differ. `seer` is the guest's name.
pub(super) fn draw_difference(
    sketch: &mut Sketch,
    (decision, threat): (&Decision, bool),
    seen: &SeenRecord,
    seer: &str,
) {
    let color = color_of(decision, threat);
    let reach = decision.radius.unwrap_or_default();
    if let Some((judged, drawn)) = decision.target_pos.zip(seen.target_pos)
        && !threat
        && judged.distance(drawn) > APART
    {
        draw_hitbox(sketch, drawn, decision, Pen::dashed(Color::BONE));
        sketch.label(drawn, reach, format!("as {seer} saw it"), Color::BONE);
        sketch.label(judged, reach, "as judged", color);
    } else if seen.origin.distance(decision.origin) > APART {
        sketch.ring(seen.origin, CENTRE, Pen::dashed(Color::BONE));
        sketch.label(
            seen.origin,
            CENTRE,
            format!("as {seer} saw it"),
            Color::BONE,
        );
        sketch.label(decision.origin, reach, "as judged", color);
    } else if let Some(judged) = decision.target_pos {
        sketch.label(judged, reach, format!("judged as {seer} saw it"), color);
    }
}

fn color_of(decision: &Decision, threat: bool) -> Color {
    match Tone::of(decision.verdict, threat) {
        Tone::Good => Color::LIME,
        _ => Color::RED,
    }
}

fn draw_shape(sketch: &mut Sketch, decision: &Decision, threat: bool, color: Color) {
    let (origin, pen) = (decision.origin, Pen::solid(color));
    match decision.shape {
        Shape::Circle { reach } if reach > 0 => sketch.ring(origin, reach, pen),
        Shape::Arc { first, last } => {
            let rim = curve(first, last).map(|edge| origin + edge);
            let corners: Vec<Pos> = [origin].into_iter().chain(rim).collect();
            sketch.outline(&corners, pen);
        }
        Shape::Ray { to } => sketch.path([origin, ray_end(decision, to)], pen),
        Shape::Ray3 { to, .. } => {
            sketch.path([origin, decision.impact().unwrap_or(to).ground()], pen)
        }
        Shape::Capsule { to, radius } => sketch.outline(&rounded(origin, to, radius), pen),
        Shape::Box { area } => sketch.outline(&corners(area), pen),
        Shape::Sweep { target_before, .. } if threat => {
            sketch.path([target_before].into_iter().chain(decision.target_pos), pen);
            sketch.glyph(origin, Glyph::Cross, color);
        }
        _ => sketch.glyph(origin, Glyph::Cross, color),
    }
}

/// A hitbox in space is drawn from above.
fn draw_hitbox(sketch: &mut Sketch, pos: Pos, decision: &Decision, pen: Pen) {
    let radius = decision.radius.unwrap_or_default();
    match decision.body {
        Body::Box { half } => sketch.outline(&corners(Rect::new(pos - half, pos + half)), pen),
        Body::Capsule { half } => sketch.outline(&rounded(pos - half, pos + half, radius), pen),
        Body::Capsule3 { half, .. } => {
            let half = half.ground();
            sketch.outline(&rounded(pos - half, pos + half, radius), pen);
        }
        Body::Box3 { half, heading, .. } => {
            let upright = corners(Rect::new(-half.ground(), half.ground()));
            let turned =
                upright.map(|corner| pos + Pos3::above(corner, 0).turned(heading).ground());
            sketch.outline(&turned, pen);
        }
        _ => sketch.ring(pos, radius, pen),
    }
}

/// A shot can fly past, and be blocked all the same: its target was out of sight. So this shows the
/// line of sight, and what cuts it.
fn draw_cover(sketch: &mut Sketch, decision: &Decision) {
    for &cover in &decision.cover {
        sketch.outline(&corners(cover), Pen::filled(Color::GOLD));
    }
    if let Some(target) = decision.target_pos
        && let Some(stop) = first_cover(decision, target)
    {
        sketch.path([decision.origin, stop], Pen::dashed(Color::GOLD));
        sketch.glyph(stop, Glyph::Cross, Color::GOLD);
        sketch.label(stop, 0, "cover hides it", Color::GOLD);
    }
}

/// Where a ray ended: at what it struck, at cover, or at its own far end.
fn ray_end(decision: &Decision, to: Pos) -> Pos {
    match decision.distance {
        Some(distance) if decision.touched().is_some() => {
            decision.origin + (to - decision.origin).with_length(distance)
        }
        _ => first_cover(decision, to).unwrap_or(to),
    }
}

fn first_cover(decision: &Decision, towards: Pos) -> Option<Pos> {
    let origin = decision.origin;
    let entries = decision.cover.iter();
    let distance = entries
        .filter_map(|cover| cover.entry(origin, towards))
        .min()?;
    Some(origin + (towards - origin).with_length(distance))
}

fn corners(Rect { min, max, .. }: Rect) -> [Pos; 4] {
    [min, Pos::new(max.x, min.y), max, Pos::new(min.x, max.y)]
}

/// The short way round a circle from one offset to another.
fn curve(first: Pos, last: Pos) -> impl Iterator<Item = Pos> {
    (0..=CURVE_PIECES).map(move |piece| {
        let on_chord = first + (last - first).scaled(piece, CURVE_PIECES);
        on_chord.with_length(first.length())
    })
}

/// The outline of everything within `radius` of a line.
fn rounded(from: Pos, to: Pos, radius: i32) -> Vec<Pos> {
    let along = if from == to {
        Pos::new(1, 0)
    } else {
        to - from
    };
    let ahead = along.with_length(radius);
    let aside = Pos::new(ahead.y.saturating_neg(), ahead.x);
    let cap = |end: Pos, ahead: Pos, aside: Pos| {
        let edge = curve(-aside, ahead).chain(curve(ahead, aside));
        edge.map(move |offset| end + offset)
    };
    cap(to, ahead, aside)
        .chain(cap(from, -ahead, -aside))
        .collect()
}
