//! The files of a run: what their lines hold, and how they are written and read.

mod game_value;
pub mod names;
mod reader;
mod records;
mod writer;

pub use game_value::GameValue;
pub use reader::{Bookmark, Lines, LogError, read_json, read_lines};
pub use records::{CorrectionRecord, Drawn, FrameRecord, HitRecord, Ruled, SeenRecord};
pub use writer::{LineWriter, WhenFull, create_new, write_json};

/// The `"v"` of every object that is written at the top of a file or line.
pub const LOG_VERSION: u32 = 1;
