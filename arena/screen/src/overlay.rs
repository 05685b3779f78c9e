//! The netcode overlay: what the link is doing, and what the guest is doing about it.

use std::collections::VecDeque;
use std::time::Duration;

use backswing_arena::draw::{Area, Color, DrawList, HEIGHT, LINE_HEIGHT, Point, WIDTH, text_width};
use backswing_guest::{Figures, Readings, Traffic, Way};
use backswing_shared::Span;

use super::verdicts::{SHOWN_VERDICTS, Verdicts};

const SAMPLE_EVERY: Duration = Duration::from_millis(50);
/// One for each column of the graph, which makes eight seconds: the span that the buffer is sized from.
const SAMPLES: usize = 160;
/// Bandwidth is a mean over this many samples.
const RATE_SAMPLES: usize = 40;

const MARGIN: i32 = 6;
const GRAPH_HEIGHT: i32 = 42;
const GRID_MS: [i64; 2] = [100, 200];
const GRAPH_TOP: Span = Span::ms(210);
const PANEL: Area = Area::new(
    4,
    34,
    SAMPLES as i32 + 2 * MARGIN,
    (16 + SHOWN_VERDICTS as i32) * LINE_HEIGHT + GRAPH_HEIGHT + 22,
);

/// From the panel's usual place to its other one, which is below the labels on the right.
const TO_THE_RIGHT: Point = Point::new(
    WIDTH - 2 * PANEL.x - PANEL.w,
    HEIGHT - 13 - PANEL.y - PANEL.h,
);
/// The panel gives way when a player's middle is this near.
const ELBOW_ROOM: i32 = 24;

/// The recent past of a guest's netcode. It is kept while hidden, so that it opens with a full graph.
#[derive(Default)]
pub struct Overlay {
    samples: VecDeque<Sample>,
    is_on_the_right: bool,
}

/// How things stood at one moment.
pub struct Sample {
    pub at: Duration,
    pub readings: Readings,
    pub figures: Figures,
    pub traffic: Traffic,
}

impl Overlay {
    pub fn sample(&mut self, sample: Sample) {
        let slot = |sample: &Sample| sample.at.as_millis() / SAMPLE_EVERY.as_millis();
        if self
            .samples
            .back()
            .is_none_or(|last| slot(last) < slot(&sample))
        {
            if self.samples.len() == SAMPLES {
                self.samples.pop_front();
            }
            self.samples.push_back(sample);
        }
    }

    /// Goes to the other side if it would hide the player, who is at this place on the canvas.
    pub fn keep_clear_of(&mut self, player: Point) {
        let covered = PANEL.grown(ELBOW_ROOM);
        let (x, y) = (player.x - self.offset().x, player.y - self.offset().y);
        if (covered.x..covered.right()).contains(&x) && (covered.y..covered.bottom()).contains(&y) {
            self.is_on_the_right = !self.is_on_the_right;
        }
    }

    fn offset(&self) -> Point {
        if self.is_on_the_right {
            TO_THE_RIGHT
        } else {
            Point::default()
        }
    }

    /// `switches` gives the name and state of what each number key switches.
    pub fn draw(&self, list: &mut DrawList, verdicts: &Verdicts, switches: &[(&str, String)]) {
        list.moved_by(self.offset(), |list| {
            self.draw_panel(list, verdicts, switches)
        });
    }

    fn draw_panel(&self, list: &mut DrawList, verdicts: &Verdicts, switches: &[(&str, String)]) {
        let Some(Sample {
            readings,
            figures,
            traffic,
            ..
        }) = self.samples.back()
        else {
            return;
        };
        // The fight goes on behind it.
        list.glass(PANEL, 150);
        let mut rows = Rows {
            list,
            y: PANEL.y + MARGIN,
        };
        let (loss, [up, down]) = (self.loss(), self.kilobytes_per_second());
        rows.figure(
            "Connection",
            &traffic.way.to_string(),
            warn_if(traffic.way == Way::Relayed),
        );
        rows.figure(
            "Round trip",
            &format!("{} ms", traffic.round_trip.as_millis()),
            Color::BONE,
        );
        rows.figure(
            "Snapshots lost",
            &format!("{:.1} %", 100.0 * loss),
            warn_if(loss > 0.0),
        );
        rows.figure("Up, down", &format!("{up:.1}, {down:.1} kB/s"), Color::BONE);
        rows.rule();
        rows.figure(
            "Buffer",
            &format!("{:.0} ms", readings.buffer.as_ms()),
            Color::SKY,
        );
        rows.figure(
            "Target",
            &format!("{:.0} ms", readings.target.as_ms()),
            Color::GOLD,
        );
        self.graph(
            rows.list,
            Area::new(PANEL.x + MARGIN, rows.y, SAMPLES as i32, GRAPH_HEIGHT),
        );
        rows.y += GRAPH_HEIGHT + 3;
        rows.figure(
            "Clock speed",
            &format!("{:.2}", readings.clock_speed),
            Color::BONE,
        );
        for (label, frames, color) in [
            (
                "Extrapolated frames",
                figures.extrapolated_frames,
                Color::AMBER,
            ),
            ("Frozen frames", figures.frozen_frames, Color::RED),
        ] {
            let percent = 100.0 * frames as f64 / figures.frames.max(1) as f64;
            rows.figure(
                label,
                &format!("{frames} ({percent:.1} %)"),
                if frames > 0 { color } else { Color::BONE },
            );
        }
        rows.figure("Corrections", &figures.corrections.to_string(), Color::BONE);
        rows.rule();

        let counted = format!("{} of {}", figures.seen_hits_counted, figures.seen_hits);
        rows.figure("Seen hits that counted", &counted, Color::BONE);
        rows.figure("Last verdicts", "rewind", Color::STEEL);
        let first_row = rows.y;
        for ruling in verdicts.latest() {
            let (at, decision) = (Point::new(PANEL.x + MARGIN, rows.y), &ruling.decision);
            rows.list.text(
                at.moved(36, 0),
                &decision.verdict.to_string(),
                verdicts.color_of(ruling),
            );
            if ruling.clamped {
                rows.list.text(at.moved(80, 0), "clamped", Color::AMBER);
            }
            let kind: String = decision.kind.chars().take(6).collect();
            rows.figure(
                &kind,
                &format!("{:.0} ms", ruling.rewind.as_ms()),
                warn_if(ruling.clamped),
            );
        }
        rows.y = first_row + SHOWN_VERDICTS as i32 * LINE_HEIGHT;
        rows.rule();
        for (key, (name, state)) in (1..).zip(switches) {
            rows.list.text(
                Point::new(PANEL.x + MARGIN, rows.y),
                &key.to_string(),
                Color::GOLD,
            );
            rows.figure(&format!("   {name}"), state, Color::BONE);
        }
    }

    /// The share of the snapshots sent during the graph's span that never came.
    fn loss(&self) -> f64 {
        let Some((first, last)) = self.samples.front().zip(self.samples.back()) else {
            return 0.0;
        };
        let sent = last
            .figures
            .snapshots_sent
            .saturating_sub(first.figures.snapshots_sent);
        let received = last
            .figures
            .snapshots_received
            .saturating_sub(first.figures.snapshots_received);
        sent.saturating_sub(received) as f64 / sent.max(1) as f64
    }

    fn kilobytes_per_second(&self) -> [f64; 2] {
        let earlier = self
            .samples
            .get(self.samples.len().saturating_sub(RATE_SAMPLES));
        let Some((first, last)) = earlier.zip(self.samples.back()) else {
            return [0.0; 2];
        };
        let ms = (last.at - first.at).as_millis().max(1) as f64;
        let (first, last) = (first.traffic, last.traffic);
        [
            last.up_bytes - first.up_bytes,
            last.down_bytes - first.down_bytes,
        ]
        .map(|bytes| bytes as f64 / ms)
    }

    /// The buffer and its target, over a stripe wherever the snapshots ran out.
    fn graph(&self, list: &mut DrawList, area: Area) {
        let row_of = |span: Span| {
            area.bottom()
                - 1
                - ((span.as_ms() / GRAPH_TOP.as_ms()).clamp(0.0, 1.0) * f64::from(area.h - 1))
                    as i32
        };
        list.fill(area, Color::INK.with_alpha(150));
        for ms in GRID_MS {
            list.fill(
                Area {
                    y: row_of(Span::ms(ms)),
                    h: 1,
                    ..area
                },
                Color::SLATE,
            );
        }
        let first_column = area.right() - self.samples.len() as i32 + 1;
        for (x, (before, after)) in
            (first_column..).zip(self.samples.iter().zip(self.samples.iter().skip(1)))
        {
            if after.figures.frozen_frames > before.figures.frozen_frames {
                list.fill(Area { x, w: 1, ..area }, Color::RED.with_alpha(150));
            } else if after.figures.extrapolated_frames > before.figures.extrapolated_frames {
                list.fill(Area { x, w: 1, ..area }, Color::AMBER.with_alpha(80));
            }
            let (before, after) = (&before.readings, &after.readings);
            let buffer = row_of(after.buffer);
            list.fill(
                Area::new(x, buffer, 1, area.bottom() - buffer),
                Color::SKY.with_alpha(50),
            );
            list.line(
                Point::new(x, row_of(before.buffer)),
                Point::new(x, buffer),
                Color::SKY,
            );
            // Dotted, so that the buffer still shows when it is on target.
            if x % 4 < 2 || row_of(before.target) != row_of(after.target) {
                list.line(
                    Point::new(x, row_of(before.target)),
                    Point::new(x, row_of(after.target)),
                    Color::GOLD,
                );
            }
        }
        for ms in GRID_MS {
            list.text(
                Point::new(area.x + 2, row_of(Span::ms(ms)) + 2),
                &ms.to_string(),
                Color::STEEL,
            );
        }
    }
}

/// The panel's lines, written from the top down.
struct Rows<'a> {
    list: &'a mut DrawList,
    y: i32,
}

impl Rows<'_> {
    fn figure(&mut self, label: &str, value: &str, color: Color) {
        self.list
            .text(Point::new(PANEL.x + MARGIN, self.y), label, Color::SILVER);
        self.list.text(
            Point::new(PANEL.right() - MARGIN - text_width(value), self.y),
            value,
            color,
        );
        self.y += LINE_HEIGHT;
    }

    fn rule(&mut self) {
        self.list.fill(
            Area::new(PANEL.x + MARGIN, self.y, PANEL.w - 2 * MARGIN, 1),
            Color::SLATE,
        );
        self.y += 3;
    }
}

fn warn_if(is_bad: bool) -> Color {
    if is_bad { Color::AMBER } else { Color::BONE }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_changes_sides_only_when_the_player_comes_near() {
        let mut overlay = Overlay::default();
        let walk = [320, 190, 20, 320, 430, 460, 320];
        let sides = walk.map(|x| {
            overlay.keep_clear_of(Point::new(x, 180));
            overlay.is_on_the_right
        });
        assert_eq!(sides, [false, true, true, true, true, false, false]);
    }
}
