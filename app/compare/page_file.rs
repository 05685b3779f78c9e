//! The file that a page goes to. It may replace an earlier page, and nothing else.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::terminal::WrongCall;

/// How every page begins.
const MARK: &str = "<!DOCTYPE html>\n<!-- Written by backswing compare, which may replace it. -->\n";

pub(super) struct PageFile(PathBuf);

impl PageFile {
    pub fn new(path: PathBuf) -> anyhow::Result<Self> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
            return Err(WrongCall(format!("can't write {path:?}: there is no folder {folder:?}")).into());
        }
        let file = Self(path);
        file.holds_a_page()?;
        Ok(file)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn write(&self, html: &str) -> anyhow::Result<()> {
        // Asked again, because the matches took a while.
        let file = if self.holds_a_page()? { File::create(&self.0) } else { File::create_new(&self.0) };
        file.and_then(|mut file| writeln!(file, "{MARK}{html}"))
            .with_context(|| format!("can't write {:?}", self.0))
    }

    /// False if there is nothing at the path, and an error if something else is.
    fn holds_a_page(&self) -> anyhow::Result<bool> {
        let unreadable = || format!("can't look at {:?}", self.0);
        let metadata = match fs::metadata(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            found => found.with_context(unreadable)?,
        };
        let mut start = Vec::new();
        if metadata.is_file() {
            let read =
                File::open(&self.0).and_then(|file| file.take(MARK.len() as u64).read_to_end(&mut start));
            read.with_context(unreadable)?;
        }
        if start != MARK.as_bytes() {
            let cause =
                format!("{:?} is not a page that compare wrote, so it was left alone; name another", self.0);
            return Err(WrongCall(cause).into());
        }
        Ok(true)
    }
}
