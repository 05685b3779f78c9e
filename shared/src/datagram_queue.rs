//! Datagrams that are waiting for the pacer, on QUIC or on a game's own transport.

use std::collections::VecDeque;

use bytes::Bytes;

/// The least that may be waiting before datagrams are skipped.
const LEAST_BACKLOG: usize = 4096;

/// They come in batches, such as the parts of one snapshot. A batch is kept or skipped whole.
#[derive(Default)]
pub(crate) struct DatagramQueue {
    batch: Vec<Bytes>,
    /// The batches that have ended, oldest first.
    pub ready: VecDeque<Bytes>,
}

impl DatagramQueue {
    pub fn push(&mut self, datagram: Bytes) {
        self.batch.push(datagram);
    }

    pub fn end_batch(&mut self) {
        // If two snapshots are still waiting, a third would only arrive stale.
        let size: usize = self.batch.iter().map(Bytes::len).sum();
        let backlog: usize = self.ready.iter().map(Bytes::len).sum();
        if backlog > (2 * size).max(LEAST_BACKLOG) {
            self.skip_batch();
        }
        self.ready.extend(self.batch.drain(..));
    }

    pub fn skip_batch(&mut self) {
        self.batch.clear();
    }
}
