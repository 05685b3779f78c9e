//! When each frame and step was made, which the benchmark holds against the host's clock.

use backswing_arena::Arena;
use backswing_guest::Frame;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

/// Ten minutes of each.
const MOST: usize = 36_000;

/// Times are in milliseconds.
#[derive(Default)]
pub struct Timings {
    pub is_wanted: bool,
    /// The page's time, and the view's.
    pub frames: Vec<[f64; 2]>,
    /// The page's time, and the step's number.
    pub steps: Vec<[f64; 2]>,
}

impl Timings {
    pub fn note_frame(&mut self, frame: &Frame<Arena>) {
        if self.is_wanted && self.frames.len() < MOST {
            self.frames.push([now(), frame.view.time().as_ms()]);
        }
    }

    pub fn note_step(&mut self, frame: &Frame<Arena>) {
        if self.is_wanted && self.steps.len() < MOST {
            self.steps.push([now(), frame.step.0.into()]);
        }
    }
}
