//! What one frame shows, as plain data.

use serde::Serialize;

use super::sheet::sheet;
use super::sprite::Sprite;
use super::{Area, Camera, Color, Point};
use crate::Angle;

/// Everything in a picture, back to front. With the [`sheet`], it is all that a painter needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct DrawList(Vec<Mark>);

/// One thing to paint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "mark", rename_all = "snake_case")]
pub enum Mark {
    /// A part of the sprite sheet.
    Sprite {
        /// Which part.
        from: Area,
        /// Where its top left corner goes.
        at: Point,
        /// How to change it on the way.
        #[serde(flatten)]
        style: Style,
    },
    /// A rectangle of one colour.
    Fill {
        /// The rectangle.
        area: Area,
        /// Its colour.
        color: Color,
    },
    /// A line one pixel wide.
    Line {
        /// Its first pixel.
        from: Point,
        /// Its last.
        to: Point,
        /// Its colour.
        color: Color,
    },
    /// A ring or a disc, or a slice of one.
    Arc {
        /// Its centre.
        at: Point,
        /// Its outer radius.
        radius: i32,
        /// How far it reaches in from there.
        width: i32,
        /// Where it starts, in 1,024ths of a turn clockwise from pointing right.
        start: i32,
        /// How far round it goes from there. 1,024 is all the way.
        sweep: i32,
        /// Its colour.
        color: Color,
    },
}

/// How a sprite differs from its picture in the sheet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Style {
    /// Left and right change places.
    pub flip: bool,
    /// Multiplies every channel, alpha too.
    pub tint: Color,
    /// Each pixel becomes a square of this size.
    pub zoom: u8,
}

impl Style {
    /// Just as in the sheet.
    pub const PLAIN: Self = Self::tinted(Color::WHITE);

    /// In another colour.
    pub const fn tinted(tint: Color) -> Self {
        Self {
            flip: false,
            tint,
            zoom: 1,
        }
    }

    /// Enlarged.
    #[must_use]
    pub const fn zoomed(self, zoom: u8) -> Self {
        Self { zoom, ..self }
    }

    pub(super) const fn flipped(flip: bool) -> Self {
        Self {
            flip,
            ..Self::PLAIN
        }
    }

    pub(super) const fn faded(alpha: u8) -> Self {
        Self::tinted(Color::WHITE.with_alpha(alpha))
    }
}

impl From<Color> for Style {
    fn from(tint: Color) -> Self {
        Self::tinted(tint)
    }
}

/// The height of a line of text, with the space under it.
pub const LINE_HEIGHT: i32 = 10;

/// How wide `text` is when drawn.
pub fn text_width(text: &str) -> i32 {
    text.chars()
        .take(LONGEST_TEXT)
        .map(|c| sheet().glyph(c).w - 1)
        .sum::<i32>()
        - 1
}

/// No more characters than this could be on the canvas in one line.
const LONGEST_TEXT: usize = 320;

impl DrawList {
    /// What to paint, in order.
    pub fn marks(&self) -> &[Mark] {
        &self.0
    }

    /// Adds what `draw` does, in the world's pixels, as `camera` shows it.
    pub fn in_world(&mut self, camera: Camera, draw: impl FnOnce(&mut Self)) {
        self.moved_by(Point::new(-camera.corner.x, -camera.corner.y), draw);
    }

    /// Adds what `draw` does, so far to the right and down.
    pub fn moved_by(&mut self, by: Point, draw: impl FnOnce(&mut Self)) {
        let first = self.0.len();
        draw(self);
        for mark in &mut self.0[first..] {
            match mark {
                Mark::Sprite { at, .. } | Mark::Arc { at, .. } => *at = at.moved(by.x, by.y),
                Mark::Fill { area, .. } => *area = area.moved(by),
                Mark::Line { from, to, .. } => {
                    *from = from.moved(by.x, by.y);
                    *to = to.moved(by.x, by.y);
                }
            }
        }
    }

    /// Adds a rectangle.
    pub fn fill(&mut self, area: Area, color: Color) {
        self.0.push(Mark::Fill { area, color });
    }

    /// Adds a dark box with a rim, for text to stand on.
    pub fn panel(&mut self, area: Area) {
        self.glass(area, 215);
    }

    /// Adds a panel that hides only `alpha` 255ths of what is behind it.
    pub fn glass(&mut self, area: Area, alpha: u8) {
        let Area { x, y, w, h } = area;
        self.fill(area.grown(-1), Color::INK.with_alpha(alpha));
        for (x, y, w, h) in [
            (x + 1, y, w - 2, 1),
            (x + 1, y + h - 1, w - 2, 1),
            (x, y + 1, 1, h - 2),
            (x + w - 1, y + 1, 1, h - 2),
        ] {
            self.fill(Area::new(x, y, w, h), Color::ASH);
        }
    }

    /// Adds a line.
    pub fn line(&mut self, from: Point, to: Point, color: Color) {
        self.0.push(Mark::Line { from, to, color });
    }

    /// Adds a ring. One as wide as its radius is a disc.
    pub fn ring(&mut self, at: Point, radius: i32, width: i32, color: Color) {
        self.arc(at, radius, width, Angle::RIGHT, Angle::FULL_TURN, color);
    }

    /// Adds `sweep` 1,024ths of a ring, clockwise from `start`.
    pub fn arc(
        &mut self,
        at: Point,
        radius: i32,
        width: i32,
        start: Angle,
        sweep: i32,
        color: Color,
    ) {
        self.0.push(Mark::Arc {
            at,
            radius,
            width,
            start: start.steps(),
            sweep,
            color,
        });
    }

    /// Adds a line of text with its top left corner at `at`, and gives the place where more could follow.
    pub fn text(&mut self, at: Point, text: &str, style: impl Into<Style>) -> Point {
        let style = style.into();
        let zoom = i32::from(style.zoom);
        text.chars().take(LONGEST_TEXT).fold(at, |at, c| {
            let from = sheet().glyph(c);
            if c != ' ' {
                self.part(from, at.moved(-zoom, -zoom), style);
            }
            // Neighbours share one column of their outlines.
            at.moved((from.w - 1) * zoom, 0)
        })
    }

    /// Adds a line of text with the middle of its top edge at `at`.
    pub fn centred_text(&mut self, at: Point, text: &str, style: impl Into<Style>) {
        let style = style.into();
        self.text(
            at.moved(-text_width(text) * i32::from(style.zoom) / 2, 0),
            text,
            style,
        );
    }

    /// Adds a sprite with its centre at `at`.
    pub(super) fn sprite(&mut self, sprite: Sprite, at: Point, style: Style) {
        let from = sheet().area(sprite);
        self.part(from, at.moved(-from.w / 2, -from.h / 2), style);
    }

    pub(super) fn part(&mut self, from: Area, at: Point, style: Style) {
        self.0.push(Mark::Sprite { from, at, style });
    }
}
