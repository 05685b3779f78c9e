//! One guest's files in a run folder.

use std::path::{Path, PathBuf};

use backswing_shared::internal::logs::{LineWriter, WhenFull, file_names, write_json};
use backswing_shared::internal::text::folder_name;
use backswing_shared::{CorrectionRecord, FrameRecord, LogError, Ruling, SeenRecord};
use serde::Serialize;

use crate::GuestEvent;

/// Writes the files of `guests/NAME/`. The writing is done on another thread, so no call but
/// [`finish`](Self::finish) waits for the disk.
pub struct GuestLog {
    folder: PathBuf,
    when_full: WhenFull,
    attacks: LineWriter<SeenRecord>,
    threats: LineWriter<SeenRecord>,
    corrections: LineWriter<CorrectionRecord>,
    rulings: LineWriter<Ruling>,
    frames: Option<LineWriter<FrameRecord>>,
}

impl GuestLog {
    /// Makes the files for the guest `name` in a run's folder.
    /// It refuses to replace an earlier run's.
    pub fn create(run: impl AsRef<Path>, name: &str) -> Result<Self, LogError> {
        Self::create_with(run.as_ref(), name, WhenFull::Drop)
    }

    #[doc(hidden)]
    pub fn create_with(run: &Path, name: &str, when_full: WhenFull) -> Result<Self, LogError> {
        let folder = Self::folder(run, name);
        Ok(Self {
            attacks: LineWriter::create(folder.join(file_names::ATTACKS), when_full)?,
            threats: LineWriter::create(folder.join(file_names::THREATS), when_full)?,
            corrections: LineWriter::create(folder.join(file_names::CORRECTIONS), when_full)?,
            rulings: LineWriter::create(folder.join(file_names::RULINGS), when_full)?,
            frames: None,
            folder,
            when_full,
        })
    }

    /// Where the guest `name` has its files.
    pub fn folder(run: impl AsRef<Path>, name: &str) -> PathBuf {
        run.as_ref().join("guests").join(folder_name(name))
    }

    /// Whether to write `frames.jsonl` too. The guest needs
    /// [`record_frames`](crate::GuestOptions::record_frames).
    pub fn frames(self, frames: bool) -> Result<Self, LogError> {
        let create = || LineWriter::create(self.folder.join(file_names::FRAMES), self.when_full);
        let frames = frames.then(create).transpose()?;
        Ok(Self { frames, ..self })
    }

    /// Writes an event to the file that it belongs in, if any.
    pub fn record<Message>(&mut self, event: &GuestEvent<Message>) {
        match (event, &mut self.frames) {
            (GuestEvent::Attacked(seen), _) => self.attacks.write(seen.record()),
            (GuestEvent::Threatened(seen), _) => self.threats.write(seen.record()),
            (GuestEvent::Corrected(correction), _) => self.corrections.write(correction.clone()),
            (GuestEvent::Ruled(ruling), _) => self.rulings.write(ruling.clone()),
            (GuestEvent::Drew(frame), Some(frames)) => frames.write(frame.clone()),
            _ => {}
        }
    }

    /// Writes `summary.json`, waits until everything is written, and says if anything was not.
    pub fn finish(self, summary: &impl Serialize) -> Result<(), LogError> {
        let logs = [
            self.attacks.finish(),
            self.threats.finish(),
            self.corrections.finish(),
            self.rulings.finish(),
        ];
        let frames = self.frames.map_or(Ok(()), LineWriter::finish);
        logs.into_iter()
            .chain([
                frames,
                write_json(&self.folder.join(file_names::SUMMARY), summary),
            ])
            .collect()
    }
}
