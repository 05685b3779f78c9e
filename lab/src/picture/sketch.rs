//! Lines and words that the page draws over a picture. They stay sharp and legible at any size.

use backswing_arena::draw::{Color, Point};
use backswing_shared::Pos;
use serde::Serialize;

/// No point of the canvas is further out, which keeps sums of them in range.
const FAR: f64 = 1e6;

/// Which place in the world each pixel of the canvas shows.
#[derive(Clone, Copy)]
pub(crate) struct Projection {
    pub corner: Pos,
    pub units_per_dot: i32,
}

impl Projection {
    pub fn point(self, pos: Pos) -> Point {
        let [x, y] = self.exact(pos).map(|dots| dots.clamp(-FAR, FAR) as i32);
        Point::new(x, y)
    }

    fn exact(self, pos: Pos) -> [f64; 2] {
        let offset = pos - self.corner;
        [offset.x, offset.y].map(|units| self.dots(units))
    }

    /// To a tenth, which is short to write.
    fn dots(self, units: i32) -> f64 {
        (f64::from(units) * 10.0 / f64::from(self.units_per_dot)).round() / 10.0
    }
}

/// One part of a sketch. Places and lengths are in pixels of the canvas.
#[derive(Clone, Serialize)]
#[serde(tag = "stroke", rename_all = "snake_case")]
pub(crate) enum Stroke {
    /// Straight lines through some points.
    Path {
        points: Vec<[f64; 2]>,
        #[serde(flatten)]
        pen: Pen,
    },
    Ring {
        at: [f64; 2],
        radius: f64,
        #[serde(flatten)]
        pen: Pen,
    },
    /// A small sign, of one size on any screen.
    Glyph {
        at: [f64; 2],
        glyph: Glyph,
        color: Color,
    },
    /// Words beside something that reaches `radius` from `at`.
    Label {
        at: [f64; 2],
        radius: f64,
        text: String,
        color: Color,
    },
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Pen {
    color: Color,
    line: Line,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Solid,
    /// Solid, with the inside tinted.
    Filled,
    Dashed,
    /// Thin, for a background.
    Faint,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Glyph {
    Cross,
    Disc,
    Square,
    Diamond,
    Triangle,
}

impl Pen {
    pub fn solid(color: Color) -> Self {
        let line = Line::Solid;
        Self { color, line }
    }

    pub fn filled(color: Color) -> Self {
        let line = Line::Filled;
        Self { color, line }
    }

    pub fn dashed(color: Color) -> Self {
        let line = Line::Dashed;
        Self { color, line }
    }

    pub fn faint(color: Color) -> Self {
        let line = Line::Faint;
        Self { color, line }
    }
}

/// Takes places and lengths in the world's units.
pub(crate) struct Sketch {
    projection: Projection,
    pub strokes: Vec<Stroke>,
}

impl Sketch {
    pub fn new(projection: Projection) -> Self {
        Self {
            projection,
            strokes: Vec::new(),
        }
    }

    pub fn path(&mut self, through: impl IntoIterator<Item = Pos>, pen: Pen) {
        let points = through.into_iter().map(|pos| self.projection.exact(pos));
        let points = points.collect();
        self.strokes.push(Stroke::Path { points, pen });
    }

    /// A path that ends where it began.
    pub fn outline(&mut self, corners: &[Pos], pen: Pen) {
        self.path(corners.iter().chain(corners.first()).copied(), pen);
    }

    pub fn ring(&mut self, centre: Pos, radius: i32, pen: Pen) {
        self.strokes.push(Stroke::Ring {
            at: self.projection.exact(centre),
            radius: self.projection.dots(radius.max(0)),
            pen,
        });
    }

    pub fn glyph(&mut self, pos: Pos, glyph: Glyph, color: Color) {
        let at = self.projection.exact(pos);
        self.strokes.push(Stroke::Glyph { at, glyph, color });
    }

    pub fn label(&mut self, pos: Pos, radius: i32, text: impl Into<String>, color: Color) {
        self.strokes.push(Stroke::Label {
            at: self.projection.exact(pos),
            radius: self.projection.dots(radius.max(0)),
            text: text.into(),
            color,
        });
    }
}
