//! The guest, as `main.js` sees it.

use backswing_web::WebGuest;
use wasm_bindgen::prelude::*;

use crate::rules::{Keys, Tag};

#[wasm_bindgen]
struct Player {
    guest: WebGuest<Tag>,
    held: Keys,
}

#[wasm_bindgen]
impl Player {
    /// Starts to join. From here on the guest steps by itself.
    #[wasm_bindgen(constructor)]
    pub fn new(invite: &str) -> Result<Player, JsError> {
        Ok(Self {
            guest: WebGuest::builder(&invite.parse()?).join(),
            held: Keys::default(),
        })
    }

    /// What is held is the input of every step.
    pub fn run(&mut self, right: i8, down: i8) {
        (self.held.right, self.held.down) = (right, down);
        self.guest.hold(self.held);
    }

    /// A tap is the input of exactly one step, judged in the frame that is on the screen.
    pub fn tag(&self) {
        self.guest.tap(Keys {
            tag: true,
            ..self.held
        });
    }

    /// The x, y and tags of each runner: our own first, predicted, and then the rest, interpolated.
    pub fn runners(&self) -> Vec<f64> {
        let Some(frame) = self.guest.frame() else {
            return Vec::new();
        };
        let others = frame.view.entities().map(|other| (other.pos, *other.look));
        let mut numbers = Vec::new();
        for (pos, tags) in [(frame.me.pos, frame.me.look)].into_iter().chain(others) {
            numbers.extend(pos.to_px());
            numbers.push(tags.into());
        }
        numbers
    }

    /// Why it is over, once it is.
    pub fn ending(&self) -> Option<String> {
        Some(match self.guest.poll_ending()? {
            Ok(reason) => reason.to_string(),
            Err(error) => error.to_string(),
        })
    }
}
