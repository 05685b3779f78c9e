//! The host's files in a run folder.

use std::path::{Path, PathBuf};

use backswing_shared::internal::logs::{LineWriter, WhenFull, file_names};
use backswing_shared::{FrameRecord, Game, GameValue, HitRecord, HostTime, LogError};

use crate::{Happening, Host, HostEvent, Notice};

/// Writes `hits.jsonl` and `events.jsonl`. The writing is done on another thread, so no call
/// but [`finish`](Self::finish) waits for the disk.
pub struct HostLog {
    folder: PathBuf,
    when_full: WhenFull,
    hits: LineWriter<HitRecord>,
    notices: LineWriter<Notice>,
    frames: Option<LineWriter<FrameRecord>>,
    has_level: bool,
    decisions: u64,
    /// The time of the latest line.
    latest: HostTime,
}

impl HostLog {
    /// Makes the files, and the folder if need be. It refuses to replace an earlier run's.
    pub fn create(folder: impl AsRef<Path>) -> Result<Self, LogError> {
        Self::create_with(folder.as_ref(), WhenFull::Drop)
    }

    #[doc(hidden)]
    pub fn create_with(folder: &Path, when_full: WhenFull) -> Result<Self, LogError> {
        Ok(Self {
            hits: LineWriter::create(folder.join(file_names::HITS), when_full)?,
            notices: LineWriter::create(folder.join(file_names::EVENTS), when_full)?,
            frames: None,
            has_level: false,
            decisions: 0,
            latest: HostTime::START,
            folder: folder.to_owned(),
            when_full,
        })
    }

    /// Whether to write `frames.jsonl` too: the host's own picture at each
    /// [`record_tick`](Self::record_tick).
    pub fn frames(self, frames: bool) -> Result<Self, LogError> {
        let create = || LineWriter::create(self.folder.join(file_names::FRAMES), self.when_full);
        let frames = frames.then(create).transpose()?;
        Ok(Self { frames, ..self })
    }

    /// Writes an event to the file that it belongs in, if any.
    pub fn record(&mut self, event: &HostEvent) {
        match event {
            HostEvent::Decided(record) => {
                self.decisions += 1;
                self.latest = self.latest.max(record.host_time);
                self.hits.write(record.clone());
            }
            HostEvent::Noticed(notice) => {
                self.latest = self.latest.max(notice.at);
                self.notices.write(notice.clone());
            }
            _ => {}
        }
    }

    /// Writes the host's present, if frames were asked for.
    pub fn record_tick<G: Game>(&mut self, host: &Host<G>) {
        if let Some(frames) = &mut self.frames {
            let mut frame = FrameRecord::of_host::<G>(&host.view_at(host.tick().time()));
            if !self.has_level {
                self.has_level = true;
                frame.level = GameValue::of(&**host.world().level());
            }
            frames.write(frame);
        }
    }

    /// Waits until everything is written, and says if anything was not.
    pub fn finish(mut self) -> Result<(), LogError> {
        let hits = self.hits.finish();
        if hits.is_ok() {
            // With this, the audit can tell a hit log that was cut from one that a crash ended.
            let what = Happening::Finished {
                decisions: self.decisions,
            };
            self.notices.write(Notice {
                at: self.latest,
                guest: None,
                what,
            });
        }
        let notices = self.notices.finish();
        let frames = self.frames.map_or(Ok(()), LineWriter::finish);
        hits.and(notices).and(frames)
    }
}
