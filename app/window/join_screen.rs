//! What the window shows before a match: a name, an invite, and how joining is going.

use std::time::Duration;

use backswing_arena::draw::{
    self, Area, Color, DrawList, LINE_HEIGHT, Point, Style, WIDTH, text_width,
};
use backswing_shared::Address;

const PANEL: Area = Area::new(WIDTH / 2 - 210, 62, 420, 232);
const MARGIN: i32 = 16;
const LABEL_WIDTH: i32 = 56;
const NAME_BOX: Area = field_at(56);
pub(super) const INVITE_BOX: Area = field_at(80);
pub(super) const JOIN_BUTTON: Area = Area::new(WIDTH / 2 - 36, PANEL.y + 108, 72, 19);
const NEWS_TOP: i32 = PANEL.y + 138;
const MAX_NEWS_LINES: usize = 8;

const PASTE_KEYS: &str = if cfg!(target_os = "macos") {
    "Cmd+V"
} else {
    "Ctrl+V"
};
const BLINK_MS: u128 = 500;

const fn field_at(y: i32) -> Area {
    let x = PANEL.x + MARGIN + LABEL_WIDTH;
    Area::new(x, PANEL.y + y, PANEL.w - 2 * MARGIN - LABEL_WIDTH, 17)
}

pub(super) struct JoinScreen<'a> {
    pub name: &'a str,
    /// That of the invite. The rest of it is a secret, and screens get shared.
    pub address: Option<&'a Address>,
    pub is_joining: bool,
    pub news: &'a News,
}

/// The lines under the button.
pub(super) enum News {
    Plain(String),
    Trouble(String),
}

impl JoinScreen<'_> {
    pub fn draw(&self, now: Duration) -> DrawList {
        let mut list = draw::empty_room(now);
        list.panel(PANEL);
        let title = Style::tinted(Color::GOLD).zoomed(3);
        list.centred_text(Point::new(WIDTH / 2, PANEL.y + 16), "JOIN A FRIEND", title);

        let end = draw_field(&mut list, "Your name", NAME_BOX, self.name, Color::BONE);
        if !self.is_joining && (now.as_millis() / BLINK_MS).is_multiple_of(2) {
            list.fill(Area::new(end.x + 1, end.y - 1, 1, 9), Color::BONE);
        }
        let (invite, color) = match self.address {
            Some(address) => (format!("To {address}"), Color::LIME),
            None => (
                format!("Press {PASTE_KEYS}, or click here, to paste it"),
                Color::STEEL,
            ),
        };
        draw_field(&mut list, "Invite", INVITE_BOX, &invite, color);

        self.draw_button(&mut list);
        self.draw_news(&mut list);
        let hints: &[_] = if self.is_joining {
            &[("Esc", "cancel")]
        } else {
            &[(PASTE_KEYS, "paste"), ("Enter", "join"), ("Esc", "quit")]
        };
        draw::key_hints(&mut list, hints);
        list
    }

    fn draw_button(&self, list: &mut DrawList) {
        let (ground, ink) = if self.address.is_some() && !self.is_joining {
            (Color::MOSS, Color::BONE)
        } else {
            (Color::SHADE, Color::STEEL)
        };
        list.panel(JOIN_BUTTON);
        list.fill(JOIN_BUTTON.grown(-1), ground);
        list.centred_text(Point::new(WIDTH / 2, JOIN_BUTTON.y + 6), "Join", ink);
    }

    fn draw_news(&self, list: &mut DrawList) {
        let (text, color) = match self.news {
            News::Plain(text) => (text, Color::SILVER),
            News::Trouble(text) => (text, Color::AMBER),
        };
        let mut at = Point::new(WIDTH / 2, NEWS_TOP);
        for line in wrap(text, PANEL.w - 2 * MARGIN).take(MAX_NEWS_LINES) {
            list.centred_text(at, line, color);
            at = at.moved(0, LINE_HEIGHT + 1);
        }
    }
}

/// Gives the place where its text ends.
fn draw_field(list: &mut DrawList, label: &str, area: Area, text: &str, color: Color) -> Point {
    const PADDING: i32 = 5;
    let top = area.y + PADDING;
    list.text(Point::new(PANEL.x + MARGIN, top), label, Color::SILVER);
    list.panel(area);
    let shown = &text[..length_that_fits(text, area.w - 2 * PADDING)];
    list.text(Point::new(area.x + PADDING, top), shown, color)
}

/// Lines end at a space where there is one.
fn wrap(mut rest: &str, width: i32) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut end = length_that_fits(rest, width);
        if end < rest.len() {
            end = rest[..end].rfind(' ').unwrap_or(end);
        }
        let line = &rest[..end];
        rest = rest[end..].trim_start();
        (!line.is_empty()).then_some(line)
    })
}

fn length_that_fits(text: &str, width: i32) -> usize {
    let ends = text.char_indices().map(|(at, c)| at + c.len_utf8());
    let fitting = ends.take_while(|&end| text_width(&text[..end]) <= width);
    fitting.last().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_every_letter_and_breaks_only_a_word_that_is_too_long() {
        let text = format!("can't find the host {}: no such name", "é".repeat(70));
        let lines: Vec<_> = wrap(&text, 100).collect();
        assert_eq!(lines[0], "can't find the host");
        assert!(lines.iter().all(|line| text_width(line) <= 100));
        assert_eq!(lines.concat().replace(' ', ""), text.replace(' ', ""));
    }
}
