//! The files of a run: what they are called, what their lines hold, and how they are parsed.

mod error;
pub mod file_names;
mod files;
mod game_value;
mod lines;
mod reader;

pub use error::LogError;
pub use files::{Files, Source};
pub use game_value::GameValue;
pub use lines::{CorrectionRecord, Drawn, FrameRecord, HitRecord, Ruled, SeenRecord};
#[cfg(not(target_family = "wasm"))]
pub(crate) use reader::read_object;
pub use reader::{Bookmark, Records};

/// The `"v"` of every object that is written at the top of a file or line.
pub const LOG_VERSION: u32 = 1;

/// A record as it is written.
#[derive(serde::Serialize)]
pub struct Versioned<T> {
    v: u32,
    #[serde(flatten)]
    record: T,
}

impl<T> Versioned<T> {
    /// With the present version in front.
    pub fn new(record: T) -> Self {
        Self {
            v: LOG_VERSION,
            record,
        }
    }
}
