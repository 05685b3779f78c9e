//! What the page's scripts call.

mod ending;
mod seat;
mod timings;

use std::io::{Cursor, Write};
use std::time::Duration;

use backswing_arena::Arena;
use backswing_arena::draw::{Canvas, Fit, HEIGHT, WIDTH};
use backswing_screen::{Button, Game, Hints, Seat};
use backswing_shared::WebInvite;
use backswing_web::WebGuest;
use wasm_bindgen::prelude::*;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use self::ending::Ending;
use self::seat::PageSeat;
use crate::{Demo, Impaired, Settings};

#[wasm_bindgen]
extern "C" {
    /// Gives the page the words of a panic, which it would otherwise see only as a trap.
    #[wasm_bindgen(js_name = notePanic)]
    fn note_panic(message: &str);
}

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| note_panic(&panic.to_string())));
}

/// The player's side of one match. A `query` is [`Settings`].
#[wasm_bindgen]
struct Match {
    game: Game<PageSeat>,
    canvas: Canvas,
    /// As an `ImageData` has them.
    pixels: Vec<u32>,
}

#[wasm_bindgen]
impl Match {
    /// Starts to join the host of the invite that `text` holds.
    pub fn join(text: &str, query: &str, seed: u32) -> Result<Match, Ending> {
        let invite: WebInvite = text.parse().map_err(Ending::bad_invite)?;
        let settings: Settings = query.parse().map_err(Ending::bad_setting)?;
        let link = settings.link.clone().unwrap_or_default();
        let mut control = None;
        let builder = WebGuest::builder(&invite).keep_log(true).through(|real| {
            let impaired = Impaired::new(real, link, seed.into());
            control = Some(impaired.link_control());
            impaired
        });
        let control = control.expect("`through` calls its closure");
        Ok(Self::new(PageSeat::join(builder, control, &settings)))
    }

    /// Starts a host and two bots in the page, and joins them.
    pub fn demo(query: &str, seed: u32) -> Result<Match, Ending> {
        let settings: Settings = query.parse().map_err(Ending::bad_setting)?;
        let link = settings.link.clone().unwrap_or_default();
        let game = Arena::new(settings.scene, seed.into());
        let demo = Demo::new(game, settings.host.clone(), link, seed.into())
            .map_err(Ending::bad_setting)?;
        let control = demo.link_control();
        let builder = WebGuest::builder_over(demo);
        Ok(Self::new(PageSeat::join(builder, control, &settings)))
    }

    /// Takes those settings that can change during play.
    pub fn change(&self, query: &str) -> Result<(), Ending> {
        let settings = query.parse().map_err(Ending::bad_setting)?;
        self.game.seat().change(&settings);
        Ok(())
    }

    /// How those stand, since keys change them too: the link, the prediction and the playout.
    pub fn switches(&self) -> Vec<String> {
        let seat = self.game.seat();
        let mut switches = vec![seat.link().to_string()];
        if let Some(readings) = seat.readings() {
            switches.push(readings.prediction.to_string());
            switches.push(readings.playout.to_string());
        }
        switches
    }

    /// Paints the picture for `now`, in milliseconds, and says where in memory it is.
    pub fn draw(&mut self, now: f64) -> *const u32 {
        let now = Duration::try_from_secs_f64(now / 1e3).unwrap_or_default();
        self.canvas.paint(&self.game.draw(now));
        let colors = self.canvas.bitmap().pixels();
        for (pixel, color) in self.pixels.iter_mut().zip(colors) {
            let [blue, green, red, _] = color.0.to_le_bytes();
            *pixel = u32::from_le_bytes([red, green, blue, u8::MAX]);
        }
        self.pixels.as_ptr()
    }

    #[wasm_bindgen(js_name = showHints)]
    pub fn show_hints(&mut self, are_shown: bool) {
        self.game.hints = if are_shown {
            Hints::Browser
        } else {
            Hints::Hidden
        };
    }

    /// Whether the key with this `KeyboardEvent.code` does anything.
    #[wasm_bindgen(js_name = usesKey)]
    pub fn uses_key(code: &str) -> bool {
        Button::key(code).is_some()
    }

    pub fn key(&mut self, code: &str, is_pressed: bool) {
        if let Some(button) = Button::key(code) {
            self.game.handle_button(button, is_pressed);
        }
    }

    /// `number` is a `MouseEvent.button`.
    pub fn mouse(&mut self, number: usize, is_pressed: bool) {
        let buttons = [Button::LeftMouse, Button::MiddleMouse, Button::RightMouse];
        if let Some(&button) = buttons.get(number) {
            self.game.handle_button(button, is_pressed);
        }
    }

    /// In the canvas's own pixels.
    #[wasm_bindgen(js_name = pointAt)]
    pub fn point_at(&self, x: f64, y: f64) {
        let pos = Fit::new(WIDTH as u32, HEIGHT as u32).world_pos(x, y);
        self.game.seat().controls().point_at(pos);
    }

    #[wasm_bindgen(js_name = releaseAll)]
    pub fn release_all(&self) {
        self.game.seat().controls().release_all();
    }

    #[wasm_bindgen(js_name = hasJoined)]
    pub fn has_joined(&self) -> bool {
        self.guest().has_joined()
    }

    /// The name that the host gave us.
    pub fn name(&self) -> String {
        self.guest().name()
    }

    /// The share of a large level or first snapshot that has come.
    pub fn progress(&self) -> Option<f64> {
        let progress = self.guest().join_progress()?;
        Some(progress.received as f64 / progress.total.max(1) as f64)
    }

    /// Only for the demo.
    #[wasm_bindgen(js_name = stopClock)]
    pub fn stop_clock(&self, is_stopped: bool) {
        self.guest().stop_clock(is_stopped);
    }

    pub fn leave(&self) {
        self.guest().request_leave();
    }

    /// How the match ended, once it has. It is given once.
    #[wasm_bindgen(js_name = pollEnding)]
    pub fn poll_ending(&self) -> Option<Ending> {
        let ending = self.guest().poll_ending()?;
        Some(Ending::of(ending, &self.guest().figures()))
    }

    /// A zip file, to unpack in the host's run folder.
    pub fn logs(&self) -> Result<Vec<u8>, JsError> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for file in self.guest().log_files(self.game.seat().link_history()) {
            zip.start_file(file.path, SimpleFileOptions::default())?;
            zip.write_all(file.text.as_bytes())?;
        }
        Ok(zip.finish()?.into_inner())
    }

    /// Pairs of the page's time and the view's, for each frame.
    #[wasm_bindgen(js_name = frameTimings)]
    pub fn frame_timings(&self) -> Vec<f64> {
        self.game.seat().timings.borrow().frames.concat()
    }

    /// Pairs of the page's time and the step's number, for each step.
    #[wasm_bindgen(js_name = stepTimings)]
    pub fn step_timings(&self) -> Vec<f64> {
        self.game.seat().timings.borrow().steps.concat()
    }

    fn new(seat: PageSeat) -> Self {
        Self {
            game: Game::new(seat, Hints::Browser),
            canvas: Canvas::default(),
            pixels: vec![0; (WIDTH * HEIGHT) as usize],
        }
    }

    fn guest(&self) -> &WebGuest<Arena> {
        &self.game.seat().guest
    }
}
