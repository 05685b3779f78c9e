//! The canvas in a window of any size.

use backswing_shared::Pos;

use super::{Area, Canvas, Color, HEIGHT, WIDTH};
use crate::ROOM;

/// Where the canvas goes in a window: in the middle. A window that is too small shows the middle of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fit {
    window: Area,
    /// The canvas's width in the window.
    width: i32,
}

impl Fit {
    /// The largest whole scale in a window of so many pixels.
    pub fn new(width: u32, height: u32) -> Self {
        let [width, height] = [width, height].map(|side| side.clamp(1, u16::MAX.into()) as i32);
        Self {
            window: Area::new(0, 0, width, height),
            width: WIDTH * (width / WIDTH).min(height / HEIGHT).max(1),
        }
    }

    /// The same, but a window with no room for twice the size is filled. On a small laptop, the
    /// whole scale would use a third of it.
    pub fn snug(width: u32, height: u32) -> Self {
        let mut fit = Self::new(width, height);
        if fit.width == WIDTH {
            fit.width = fit.window.w.min(fit.window.h * WIDTH / HEIGHT).max(WIDTH);
        }
        fit
    }

    /// The size of the canvas in the window.
    pub fn size(self) -> (u32, u32) {
        (self.area().w as u32, self.area().h as u32)
    }

    /// The place in the world that a pixel of the window shows.
    pub fn world_pos(self, x: f64, y: f64) -> Pos {
        let (area, [room_width, _]) = (self.area(), ROOM.to_px());
        let world_px = room_width / f64::from(area.w);
        Pos::from_px(
            (x - f64::from(area.x)) * world_px,
            (y - f64::from(area.y)) * world_px,
        )
    }

    fn area(self) -> Area {
        let (w, h) = (self.width, self.width * HEIGHT / WIDTH);
        Area::new((self.window.w - w) / 2, (self.window.h - h) / 2, w, h)
    }
}

impl Canvas {
    /// Fills a window's framebuffer, whose pixels are `0x00RRGGBB`, with the canvas and black bars.
    pub fn show(&self, fit: Fit, framebuffer: &mut [u32]) {
        if fit.width % WIDTH == 0 {
            self.show_at_whole_scale(fit, framebuffer);
        } else {
            self.show_stretched(fit, framebuffer);
        }
    }

    /// Pixels stay sharp, and of one size: only one that straddles two of the canvas's is a blend.
    fn show_stretched(&self, fit: Fit, framebuffer: &mut [u32]) {
        let area = fit.area();
        let columns = Vec::from_iter((0..area.w).map(|x| Overlap::of(x, area.w, WIDTH)));
        let stretched_row = |y: usize| {
            let row = self.bitmap().row(y as i32);
            Vec::from_iter(
                columns
                    .iter()
                    .map(|at| at.blend(row[at.first], row[at.last])),
            )
        };
        let stretched = Vec::from_iter((0..HEIGHT as usize).map(stretched_row));

        framebuffer.fill(0);
        let rows = framebuffer.chunks_exact_mut(fit.window.w as usize);
        for (y, row) in (0..area.h).zip(rows.skip(area.y as usize)) {
            let at = Overlap::of(y, area.h, HEIGHT);
            let sources = stretched[at.first].iter().zip(&stretched[at.last]);
            for (pixel, (&above, &below)) in row[area.x as usize..].iter_mut().zip(sources) {
                *pixel = at.blend(above, below).0 & 0xff_ffff;
            }
        }
    }

    fn show_at_whole_scale(&self, fit: Fit, framebuffer: &mut [u32]) {
        let scale = fit.width / WIDTH;
        let shown = fit.area().within(fit.window);
        let (left, right) = (shown.x as usize, shown.right() as usize);
        let mut line = vec![0; fit.window.w as usize];
        let mut line_shows = None;
        for (y, row) in (0..).zip(framebuffer.chunks_exact_mut(line.len())) {
            if !shown.rows().contains(&y) {
                row.fill(0);
                continue;
            }
            let source = (y - fit.area().y) / scale;
            if line_shows.replace(source) != Some(source) {
                let colors = &self.bitmap().row(source)[(shown.x - fit.area().x) as usize..];
                // A pass for each repeat is much faster than filling hundreds of tiny runs.
                for first in left..left + scale as usize {
                    for (run, color) in line[first..right].chunks_mut(scale as usize).zip(colors) {
                        run[0] = color.0 & 0xff_ffff;
                    }
                }
            }
            row.copy_from_slice(&line);
        }
    }
}

/// The one or two pixels of the canvas that a pixel of the window covers, along one side.
struct Overlap {
    first: usize,
    last: usize,
    /// How much of it is on the last, in 255ths.
    share: u8,
}

impl Overlap {
    fn of(pixel: i32, window_side: i32, canvas_side: i32) -> Self {
        // In units of which the canvas's pixels have `window_side`.
        let (start, end) = (pixel * canvas_side, (pixel + 1) * canvas_side);
        let (first, last) = (start / window_side, (end - 1) / window_side);
        let on_the_last = (end - last * window_side).min(canvas_side);
        Self {
            first: first as usize,
            last: last as usize,
            share: (on_the_last * 255 / canvas_side) as u8,
        }
    }

    fn blend(&self, first: Color, last: Color) -> Color {
        if first == last {
            return first;
        }
        last.with_alpha(self.share).over(first)
    }
}
