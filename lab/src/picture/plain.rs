//! A game that the lab has no art for: a grid, and a plain shape for each `kind` of entity.

use std::collections::{BTreeMap, BTreeSet};

use backswing_arena::draw::{Color, HEIGHT, WIDTH};
use backswing_shared::{Floor, FrameRecord, Heading, Id, Pos, UNITS_PER_PX};
use serde::Serialize;

use super::sketch::{Glyph, Pen, Projection, Sketch, Stroke};

/// Players are discs, and nothing else is.
const PLAYER: (Glyph, Color) = (Glyph::Disc, Color::SKY);
const GLYPHS: [Glyph; 3] = [Glyph::Square, Glyph::Diamond, Glyph::Triangle];
const COLORS: [Color; 5] = [
    Color::AMBER,
    Color::LILAC,
    Color::PINK,
    Color::GOLD,
    Color::ICE,
];
/// A clip with more kinds than this lists only these.
const MOST_KINDS: usize = GLYPHS.len() * COLORS.len();

/// What has to be seen takes up no more of the canvas than this, in its pixels.
const FITTED: (i32, i32) = (400, 160);
/// The grid's lines are at least so many of those apart.
const GRID_DOTS: i64 = 24;
/// The length of the line that shows which way something faces.
const NOSE_DOTS: i32 = 12;

pub(crate) struct Plain {
    pub projection: Projection,
    floor: Floor,
    /// Each kind's number among the pairs of a glyph and a colour.
    styles: BTreeMap<String, usize>,
}

/// What one shape stands for.
#[derive(Serialize)]
pub(crate) struct KeyEntry {
    kind: String,
    glyph: Glyph,
    color: Color,
}

impl Plain {
    /// Fits `places` on the canvas, whatever the size of the game's world.
    pub fn new(places: &[Pos], floor: Floor, kinds: BTreeSet<&str>) -> Self {
        let extent = |along: fn(&Pos) -> i32| {
            let least = i64::from(places.iter().map(along).min().unwrap_or_default());
            let most = i64::from(places.iter().map(along).max().unwrap_or_default());
            (least.midpoint(most) as i32, most - least)
        };
        let ((x, width), (y, height)) = (extent(|pos| pos.x), extent(|pos| pos.y));
        let fitting = (width / i64::from(FITTED.0)).max(height / i64::from(FITTED.1));
        let units_per_dot = fitting as i32 + 1;
        let half_canvas = Pos::new(WIDTH / 2, HEIGHT / 2).scaled(units_per_dot.into(), 1);

        // A kind's style follows from its name, so that it mostly stays the same from clip to clip.
        let mut styles = BTreeMap::new();
        for kind in kinds.into_iter().take(MOST_KINDS) {
            let mut style = crc32fast::hash(kind.as_bytes()) as usize % MOST_KINDS;
            while styles.values().any(|&taken| taken == style) {
                style = (style + 1) % MOST_KINDS;
            }
            styles.insert(kind.to_owned(), style);
        }
        Self {
            projection: Projection {
                corner: Pos::new(x, y) - half_canvas,
                units_per_dot,
            },
            floor,
            styles,
        }
    }

    pub fn key(&self) -> Vec<KeyEntry> {
        let entry = |kind: &str, (glyph, color)| KeyEntry {
            kind: kind.to_owned(),
            glyph,
            color,
        };
        let kinds = self.styles.keys().map(|kind| entry(kind, self.style(kind)));
        [entry("a player", PLAYER)]
            .into_iter()
            .chain(kinds)
            .collect()
    }

    /// The side of the grid's squares, in the game's pixels.
    pub fn grid_px(&self) -> u64 {
        let least = GRID_DOTS * i64::from(self.projection.units_per_dot);
        (least as u64)
            .div_ceil(UNITS_PER_PX as u64)
            .next_power_of_two()
    }

    pub fn grid(&self) -> Vec<Stroke> {
        let Projection {
            corner,
            units_per_dot,
        } = self.projection;
        let far = corner + Pos::new(WIDTH, HEIGHT).scaled(units_per_dot.into(), 1);
        let side = self.grid_px() as i64 * i64::from(UNITS_PER_PX);
        let lines = |from: i32, to: i32| {
            let first = i64::from(from).div_euclid(side) + 1;
            (first..=i64::from(to).div_euclid(side)).map(move |line| (line * side) as i32)
        };
        let (mut sketch, pen) = (Sketch::new(self.projection), Pen::faint(Color::SLATE));
        for x in lines(corner.x, far.x) {
            sketch.path([Pos::new(x, corner.y), Pos::new(x, far.y)], pen);
        }
        for y in lines(corner.y, far.y) {
            sketch.path([Pos::new(corner.x, y), Pos::new(far.x, y)], pen);
        }
        sketch.strokes
    }

    pub(super) fn draw(
        &self,
        sketch: &mut Sketch,
        frame: &FrameRecord,
        names: &BTreeMap<Id, String>,
    ) {
        for drawn in frame.drawn.iter().filter(|drawn| drawn.floor == self.floor) {
            let name = names.get(&drawn.id);
            let style = if name.is_some() {
                PLAYER
            } else {
                self.style(&drawn.kind)
            };
            self.draw_one(sketch, (drawn.pos, drawn.heading), style, name);
        }
        if let Some(me) = frame.me.filter(|_| frame.floor == self.floor) {
            let name = frame.me_id.and_then(|id| names.get(&id));
            self.draw_one(sketch, (me, frame.me_heading), PLAYER, name);
        }
    }

    fn draw_one(
        &self,
        sketch: &mut Sketch,
        (pos, heading): (Pos, Heading),
        (glyph, color): (Glyph, Color),
        name: Option<&String>,
    ) {
        // A game that has no headings leaves them all at the default.
        if heading != Heading::default() {
            let length = self.projection.units_per_dot.saturating_mul(NOSE_DOTS);
            sketch.path([pos, pos + heading.direction(length)], Pen::solid(color));
        }
        sketch.glyph(pos, glyph, color);
        if let Some(name) = name {
            sketch.label(pos, 0, name, color);
        }
    }

    fn style(&self, kind: &str) -> (Glyph, Color) {
        match self.styles.get(kind) {
            Some(style) => (GLYPHS[style % GLYPHS.len()], COLORS[style % COLORS.len()]),
            None => (Glyph::Square, Color::STEEL),
        }
    }
}
