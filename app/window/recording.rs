//! `--record` and `--record-link`: saving what was pressed, and the link that was met.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use backswing_arena::{Arena, Input};
use backswing_bots::ScriptWriter;
use backswing_guest::{Arrival, Frame, GuestHandle};
use backswing_netem::LinkRecorder;
use backswing_shared::internal::logs::create_new;

use super::link_meter::{LinkMeter, Snapshot};

type Output = BufWriter<File>;

/// The files that a player asked for.
#[derive(Default)]
pub struct Recordings {
    script: Option<Recording<ScriptWriter<Output>>>,
    link: Option<Recording<LinkRecorder<Output>>>,
    meter: LinkMeter,
}

impl Recordings {
    /// Makes the files now, so that a wrong path is known before the match.
    /// None replaces another file.
    pub fn create(script: Option<&Path>, link: Option<&Path>) -> Result<Self> {
        Ok(Self {
            script: script.map(Recording::create).transpose()?,
            link: link.map(Recording::create).transpose()?,
            meter: LinkMeter::default(),
        })
    }

    pub fn add_step(&mut self, frame: &Frame<Arena>, input: &Input) {
        let (level, joined) = (&frame.level, frame.newest.since_start().to_duration());
        if let Some(script) = &mut self.script {
            script.write(
                |out| ScriptWriter::new(out, level.scene, level.seed, joined),
                |writer| writer.push(input),
            );
        }
    }

    pub fn add_arrival(&mut self, arrival: Arrival, guest: &GuestHandle<Arena>) {
        let Some(link) = &mut self.link else { return };
        let figures = guest.figures();
        let missing = figures
            .snapshots_sent
            .saturating_sub(figures.snapshots_received);
        let snapshot = Snapshot {
            shows: arrival.shows,
            lateness: arrival.lateness,
            missing,
        };
        if let Some(row) = self.meter.measure(snapshot, guest.traffic()) {
            link.write(LinkRecorder::new, |recorder| {
                recorder.record(row.time, row.round_trip, row.loss)
            });
        }
    }

    /// Completes both files, and says if either isn't whole.
    pub fn finish(self) -> Result<()> {
        let script = self
            .script
            .map(|script| script.finish(ScriptWriter::finish));
        let link = self.link.map(|link| link.finish(LinkRecorder::finish));
        script.transpose()?;
        link.transpose()?;
        Ok(())
    }
}

/// One file. A failure to write it ends the recording, and not the match.
struct Recording<Writer> {
    path: PathBuf,
    /// The file, until there is something to put in it.
    unused: Option<File>,
    writer: Option<io::Result<Writer>>,
}

impl<Writer> Recording<Writer> {
    fn create(path: &Path) -> Result<Self> {
        anyhow::ensure!(
            !path.exists(),
            "{path:?} already exists, and is left alone; record to another file"
        );
        Ok(Self {
            path: path.to_owned(),
            unused: Some(create_new(path)?),
            writer: None,
        })
    }

    fn write(
        &mut self,
        start: impl FnOnce(Output) -> io::Result<Writer>,
        add: impl FnOnce(&mut Writer) -> io::Result<()>,
    ) {
        if let Some(file) = self.unused.take() {
            self.writer = Some(start(BufWriter::new(file)));
        }
        if let Some(Ok(writer)) = &mut self.writer
            && let Err(error) = add(writer)
        {
            self.writer = Some(Err(error));
        }
    }

    fn finish(mut self, end: fn(Writer) -> io::Result<Output>) -> Result<()> {
        if let Some(writer) = self.writer.take() {
            writer
                .and_then(end)
                .with_context(|| format!("can't write {:?}", self.path))?;
        }
        Ok(())
    }
}

impl<Writer> Drop for Recording<Writer> {
    /// After a failed join, an empty file would be in the way of the next try.
    fn drop(&mut self) {
        if self.unused.take().is_some() {
            fs::remove_file(&self.path).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recording_replaces_no_file_and_leaves_no_empty_one() {
        let folder = tempfile::tempdir().unwrap();
        let [kept, fresh] = ["kept", "fresh"].map(|name| folder.path().join(name));
        fs::write(&kept, "precious").unwrap();
        let error = Recordings::create(Some(&fresh), Some(&kept)).err().unwrap();
        assert!(error.to_string().contains("already exists"), "{error}");
        assert_eq!(
            (fs::read_to_string(kept).unwrap().as_str(), fresh.exists()),
            ("precious", false)
        );
    }
}
