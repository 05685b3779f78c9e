//! What the window shows, and what its keys do.

use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use backswing_arena::Status;
use backswing_arena::draw::{self, Area, Camera, Color, DrawList, Point, WIDTH, text_width};
use backswing_guest::Readings;
use backswing_netem::Link;
use backswing_shared::{Playout, Prediction};
use winit::keyboard::KeyCode;

use super::controls::{Button, Controls};
use super::overlay::{Overlay, Sample};
use super::session::Session;
use super::verdicts::Verdicts;
use crate::session::screen::Screen;

const KEY_HINTS: [(&str, &str); 8] = [
    ("WASD", "move"),
    ("Mouse", "aim"),
    ("Click / J", "swing"),
    ("Right click / K", "shoot"),
    ("Space", "roll"),
    ("Tab", "netcode"),
    ("F11", "full screen"),
    ("Esc", "quit"),
];

const DUNGEON_KEY_HINTS: [(&str, &str); 9] = [
    ("WASD", "move"),
    ("Click / J", "swing"),
    ("Right click / K", "shoot"),
    ("Q", "bomb"),
    ("E", "use"),
    ("Space", "leap"),
    ("P", "pause"),
    ("Tab", "netcode"),
    ("Esc", "quit"),
];

const SWITCHES: [(KeyCode, Switch); 4] = [
    (KeyCode::Digit1, Switch::Prediction),
    (KeyCode::Digit2, Switch::Buffer),
    (KeyCode::Digit3, Switch::Link),
    (KeyCode::Digit4, Switch::Outline),
];

/// The buffer that an adaptive one is usually compared with.
const FIXED_BUFFER: Playout = Playout::Fixed(Duration::from_millis(100));
/// A silence this long is more than any stall, so the player is told.
const WORRYING_SILENCE: Duration = Duration::from_secs(1);
/// For how long the new state of a switch is shown.
const TOAST: Duration = Duration::from_secs(2);

/// The window's side of a match. It touches no window itself.
pub struct Game<'a> {
    session: &'a Session,
    /// What the link's key goes through: the presets, and the link that was asked for if it isn't one.
    links: Vec<Link>,
    started: Instant,
    screen: Screen,
    overlay: Overlay,
    verdicts: Verdicts,
    shows_overlay: bool,
    shows_outline: bool,
    /// As of the last picture.
    is_paused: bool,
    /// The playout rule that its key switches to next, once it has been used.
    other_playout: Option<Playout>,
    /// Which switch was last used, and when.
    last_switch: Option<(Switch, Instant)>,
}

/// What can be changed during play.
#[derive(Clone, Copy, PartialEq)]
enum Switch {
    Prediction,
    Buffer,
    Link,
    Outline,
}

impl<'a> Game<'a> {
    pub fn new(session: &'a Session) -> Self {
        let mut links: Vec<Link> = Link::PRESETS
            .iter()
            .filter_map(|name| name.parse().ok())
            .collect();
        let own = session.link();
        if !links.contains(&own) {
            links.push(own);
        }
        Self {
            session,
            links,
            started: Instant::now(),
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

    pub fn controls(&self) -> MutexGuard<'_, Controls> {
        self.session.controls()
    }

    pub fn has_ended(&self) -> bool {
        self.session.has_ended()
    }

    pub fn wind_down(&self) {
        self.session.wind_down();
    }

    pub fn handle_button(&mut self, button: Button, is_pressed: bool) {
        if !is_pressed {
            self.controls().release(button);
        } else if button == Button::Key(KeyCode::Tab) {
            self.shows_overlay = !self.shows_overlay;
        } else if button == Button::Key(KeyCode::KeyP) {
            // If it can't be sent, the window already says that the connection is lost.
            self.session
                .guest()
                .send(Status::asking_for_pause(!self.is_paused))
                .ok();
        } else if let Some((_, switch)) = SWITCHES
            .into_iter()
            .find(|&(key, _)| button == Button::Key(key))
        {
            self.flip(switch);
        } else {
            let mut controls = self.controls();
            if controls.press(button) {
                // Under the lock, so that no step can come between the press and its frame.
                self.session.guest().pin_frame();
            }
        }
    }

    /// The picture for this instant.
    pub fn draw(&mut self) -> DrawList {
        let (now, guest) = (self.started.elapsed(), self.session.guest());
        let (readings, traffic) = (guest.readings(), guest.traffic());
        self.screen.waits_for_host = readings
            .as_ref()
            .is_some_and(|readings| readings.prediction == Prediction::Off);
        while let Some(event) = self.session.poll_event() {
            self.screen.notice(&event);
            self.verdicts.notice(event);
        }

        let frame = guest.frame();
        self.is_paused = frame.as_ref().is_some_and(|frame| frame.view.is_paused());
        let mut list = match &frame {
            Some(frame) => self.screen.draw(now, frame),
            None => draw::empty_room(now),
        };
        if self.shows_outline
            && let Some(frame) = &frame
        {
            let camera = Camera::following(&frame.level, frame.me.pos);
            list.in_world(camera, |list| self.verdicts.outline(list, &frame.level));
        }
        if traffic.reconnecting {
            veil(
                &mut list,
                "RECONNECTING",
                "The connection was lost. Your character is kept for you.",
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
        if frame.is_some_and(|frame| frame.player.pack().is_some()) {
            list.fill(
                Area::new(0, draw::HEIGHT - 11, WIDTH, 11),
                Color::INK.with_alpha(170),
            );
            draw::key_hints(&mut list, &DUNGEON_KEY_HINTS);
        } else {
            draw::key_hints(&mut list, &KEY_HINTS);
        }
        if let Some(pointer) = self.controls().pointer() {
            draw::sight(&mut list, Point::of(pointer));
        }
        list
    }

    fn state_of(&self, switch: Switch, readings: &Readings) -> (&'static str, String) {
        match switch {
            Switch::Prediction => ("Prediction", readings.prediction.to_string()),
            Switch::Buffer => ("Buffer", readings.playout.to_string()),
            Switch::Link => ("Link", shortened(&self.session.link().to_string(), 22)),
            Switch::Outline => (
                "Outline last attack",
                if self.shows_outline { "on" } else { "off" }.to_owned(),
            ),
        }
    }

    fn flip(&mut self, switch: Switch) {
        let guest = self.session.guest();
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
                let current = self.session.link();
                let next = self
                    .links
                    .iter()
                    .position(|link| *link == current)
                    .map_or(0, |index| index + 1);
                self.session
                    .switch_link(&self.links[next % self.links.len()]);
            }
            Switch::Outline => self.shows_outline = !self.shows_outline,
        }
        self.last_switch = Some((switch, Instant::now()));
    }

    /// Lag that was asked for must never be taken for the real thing, so its labels can't be hidden.
    fn draw_labels(&self, list: &mut DrawList, readings: Option<&Readings>) {
        let link = self.session.link();
        let mut labels = Vec::new();
        if link.is_impaired() {
            labels.push((
                format!("Simulated link: {}", shortened(&link.to_string(), 60)),
                Color::AMBER,
            ));
        }
        let fresh = self
            .last_switch
            .filter(|(_, at)| at.elapsed() < TOAST)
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
