//! What the screen shows, and what its keys do.

use std::time::Duration;

use backswing_arena::Status;
use backswing_arena::draw::{self, Area, Camera, Color, DrawList, Point, WIDTH, text_width};
use backswing_guest::Readings;
use backswing_netem::Link;
use backswing_shared::{Playout, Prediction};

use crate::overlay::{Overlay, Sample};
use crate::verdicts::Verdicts;
use crate::{Button, Screen, Seat};

const KEY_HINTS: [(&str, &str); 7] = [
    ("WASD", "move"),
    ("Mouse", "aim"),
    ("Click / J", "swing"),
    ("Right click / K", "shoot"),
    ("Space", "roll"),
    ("Tab", "netcode"),
    ("F11", "full screen"),
];

const DUNGEON_KEY_HINTS: [(&str, &str); 8] = [
    ("WASD", "move"),
    ("Click / J", "swing"),
    ("Right click / K", "shoot"),
    ("Q", "bomb"),
    ("E", "use"),
    ("Space", "leap"),
    ("P", "pause"),
    ("Tab", "netcode"),
];

const OVERLAY_KEY: &str = "Tab";
const PAUSE_KEY: &str = "KeyP";
const SWITCHES: [(&str, Switch); 4] = [
    ("Digit1", Switch::Prediction),
    ("Digit2", Switch::Buffer),
    ("Digit3", Switch::Link),
    ("Digit4", Switch::Outline),
];

/// The buffer that an adaptive one is usually compared with.
const FIXED_BUFFER: Playout = Playout::Fixed(Duration::from_millis(100));
/// A silence this long is more than any stall, so the player is told.
const WORRYING_SILENCE: Duration = Duration::from_secs(1);
/// For how long the new state of a switch is shown.
const TOAST: Duration = Duration::from_secs(2);

/// The keys that act on the screen or the match, and not on the player.
pub(crate) fn keys() -> impl Iterator<Item = &'static str> {
    let switches = SWITCHES.into_iter().map(|(key, _)| key);
    switches.chain([OVERLAY_KEY, PAUSE_KEY])
}

/// Which keys are listed along the bottom.
#[derive(Clone, Copy, PartialEq)]
pub enum Hints {
    /// Esc quits.
    Window,
    /// Esc opens the page's menu.
    Browser,
    /// None, as on a touch screen.
    Hidden,
}

/// A person's side of a match. Its times are on any steady clock.
pub struct Game<S> {
    /// Which keys to list.
    pub hints: Hints,
    seat: S,
    /// What the link's key goes through: the presets, and the link that was asked for if it isn't one.
    links: Vec<Link>,
    screen: Screen,
    overlay: Overlay,
    verdicts: Verdicts,
    shows_overlay: bool,
    shows_outline: bool,
    /// As of the last picture.
    is_paused: bool,
    /// The playout rule that its key switches to next, once it has been used.
    other_playout: Option<Playout>,
    /// When the last picture was drawn.
    drawn_at: Duration,
    /// Which switch was last used, and when.
    last_switch: Option<(Switch, Duration)>,
}

/// What can be changed during play.
#[derive(Clone, Copy, PartialEq)]
enum Switch {
    Prediction,
    Buffer,
    Link,
    Outline,
}

impl<S: Seat> Game<S> {
    /// The screen of whoever has `seat`.
    pub fn new(seat: S, hints: Hints) -> Self {
        let mut links: Vec<Link> = Link::PRESETS
            .iter()
            .filter_map(|name| name.parse().ok())
            .collect();
        let own = seat.link();
        if !links.contains(&own) {
            links.push(own);
        }
        Self {
            hints,
            seat,
            links,
            drawn_at: Duration::ZERO,
            screen: Screen::default(),
            overlay: Overlay::default(),
            verdicts: Verdicts::default(),
            shows_overlay: false,
            shows_outline: false,
            is_paused: false,
            other_playout: None,
            last_switch: None,
        }
    }

    /// The guest behind it.
    pub fn seat(&self) -> &S {
        &self.seat
    }

    /// The same, once there is nothing more to show.
    pub fn into_seat(self) -> S {
        self.seat
    }

    /// Takes a press or a release. A held key's repeats should be left out.
    pub fn handle_button(&mut self, button: Button, is_pressed: bool) {
        if !is_pressed {
            self.seat.controls().release(button);
        } else if button == Button::Key(OVERLAY_KEY) {
            self.shows_overlay = !self.shows_overlay;
        } else if button == Button::Key(PAUSE_KEY) {
            self.seat.send(Status::asking_for_pause(!self.is_paused));
        } else if let Some((_, switch)) = SWITCHES
            .into_iter()
            .find(|&(key, _)| button == Button::Key(key))
        {
            self.flip(switch);
        } else {
            let mut controls = self.seat.controls();
            if controls.press(button) {
                // Under the lock, so that no step can come between the press and its frame.
                self.seat.pin_frame();
            }
        }
    }

    /// The picture for this instant.
    pub fn draw(&mut self, now: Duration) -> DrawList {
        self.drawn_at = now;
        let guest = &self.seat;
        let (readings, traffic) = (guest.readings(), guest.traffic());
        self.screen.waits_for_host = readings
            .as_ref()
            .is_some_and(|readings| readings.prediction == Prediction::Off);
        while let Some(event) = guest.poll_event() {
            self.screen.notice(&event);
            self.verdicts.notice(event);
        }

        let frame = guest.frame();
        self.is_paused = frame.as_ref().is_some_and(|frame| frame.view.is_paused());
        let mut list = match &frame {
            Some(frame) => self.screen.draw(now, frame),
            None => draw::empty_room(now),
        };
        if let Some(frame) = &frame {
            let camera = Camera::following(&frame.level, frame.me.pos);
            if self.shows_outline {
                list.in_world(camera, |list| self.verdicts.outline(list, &frame.level));
            }
            let shown = camera.area();
            self.overlay
                .keep_clear_of(Point::of(frame.me.pos).moved(-shown.x, -shown.y));
        }
        if traffic.reconnecting {
            veil(
                &mut list,
                "RECONNECTING",
                "The connection was lost. Trying to reach the host again...",
            );
        } else if readings
            .as_ref()
            .is_some_and(|readings| readings.silence.to_duration() > WORRYING_SILENCE)
        {
            veil(&mut list, "NO SIGNAL", "Waiting to hear from the host...");
        }
        self.draw_labels(&mut list, readings.as_ref());
        if let Some(readings) = readings {
            let switches = SWITCHES.map(|(_, switch)| self.state_of(switch, &readings));
            self.overlay.sample(Sample {
                at: now,
                readings,
                figures: guest.figures(),
                traffic,
            });
            if self.shows_overlay {
                self.overlay.draw(&mut list, &self.verdicts, &switches);
            }
        }
        let is_in_dungeon = frame.is_some_and(|frame| frame.player.pack().is_some());
        self.draw_hints(&mut list, is_in_dungeon);
        if let Some(pointer) = self.seat.controls().pointer() {
            draw::sight(&mut list, Point::of(pointer));
        }
        list
    }

    fn draw_hints(&self, list: &mut DrawList, is_in_dungeon: bool) {
        let escape = match self.hints {
            Hints::Window => ("Esc", "quit"),
            Hints::Browser => ("Esc", "menu"),
            Hints::Hidden => return,
        };
        let hints: &[_] = if is_in_dungeon {
            list.fill(
                Area::new(0, draw::HEIGHT - 11, WIDTH, 11),
                Color::INK.with_alpha(170),
            );
            &DUNGEON_KEY_HINTS
        } else {
            &KEY_HINTS
        };
        draw::key_hints(list, &[hints, &[escape]].concat());
    }

    fn state_of(&self, switch: Switch, readings: &Readings) -> (&'static str, String) {
        match switch {
            Switch::Prediction => ("Prediction", readings.prediction.to_string()),
            Switch::Buffer => ("Buffer", readings.playout.to_string()),
            Switch::Link => ("Link", shortened(&self.seat.link().to_string(), 22)),
            Switch::Outline => (
                "Outline last attack",
                if self.shows_outline { "on" } else { "off" }.to_owned(),
            ),
        }
    }

    fn flip(&mut self, switch: Switch) {
        let guest = &self.seat;
        let Some(Readings {
            prediction,
            playout,
            ..
        }) = guest.readings()
        else {
            return;
        };
        match switch {
            Switch::Prediction => guest.set_prediction(match prediction {
                Prediction::Reconcile => Prediction::Off,
                Prediction::Off => Prediction::Only,
                _ => Prediction::Reconcile,
            }),
            Switch::Buffer => {
                let opposite = if matches!(playout, Playout::Fixed(_)) {
                    Playout::Adaptive
                } else {
                    FIXED_BUFFER
                };
                guest.set_playout(self.other_playout.replace(playout).unwrap_or(opposite));
            }
            Switch::Link => {
                let current = self.seat.link();
                let next = self
                    .links
                    .iter()
                    .position(|link| *link == current)
                    .map_or(0, |index| index + 1);
                self.seat.switch_link(&self.links[next % self.links.len()]);
            }
            Switch::Outline => self.shows_outline = !self.shows_outline,
        }
        self.last_switch = Some((switch, self.drawn_at));
    }

    /// Lag that was asked for must never be taken for the real thing, so its labels can't be hidden.
    fn draw_labels(&self, list: &mut DrawList, readings: Option<&Readings>) {
        let link = self.seat.link();
        let mut labels = Vec::new();
        if link.is_impaired() {
            labels.push((
                format!("Simulated link: {}", shortened(&link.to_string(), 60)),
                Color::AMBER,
            ));
        }
        let fresh = self
            .last_switch
            .filter(|&(_, at)| self.drawn_at < at + TOAST)
            .map(|(switch, _)| switch);
        if let Some(readings) = readings {
            for (_, switch) in SWITCHES {
                let color = match switch {
                    Switch::Link if link.is_impaired() => continue,
                    Switch::Prediction if readings.prediction != Prediction::Reconcile => {
                        Color::AMBER
                    }
                    _ if fresh == Some(switch) => Color::BONE,
                    _ => continue,
                };
                let (name, state) = self.state_of(switch, readings);
                labels.push((format!("{name}: {state}"), color));
            }
        }
        for (y, (text, color)) in (31..).step_by(16).zip(labels) {
            let width = text_width(&text) + 12;
            list.panel(Area::new(WIDTH - 4 - width, y, width, 15));
            list.text(Point::new(WIDTH + 2 - width, y + 4), &text, color);
        }
    }
}

fn veil(list: &mut DrawList, title: &str, detail: &str) {
    list.fill(Area::CANVAS, Color::INK.with_alpha(130));
    draw::banner(
        list,
        Point::new(WIDTH / 2, draw::HEIGHT / 2),
        title,
        detail,
        Color::AMBER,
    );
}

fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
