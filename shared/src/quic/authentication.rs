//! Authentication. A guest's first bytes are its protocol version,
//! and proof that it knows the invite's secret.
//!
//! The proof signs a value that only the two ends of this TLS session share. The secret never
//! travels, and a proof is useless on any other connection.

use quinn_proto::crypto::{ExportKeyingMaterialError, Session};
use ring::hmac;

use crate::invite::Secret;
use crate::wire::PROTOCOL_VERSION;
use crate::{Goodbye, Identity, Invite};

/// Two bytes of version and 32 of proof. Every version keeps this shape, so that each can turn
/// the others away politely.
pub const PROOF_BYTES: usize = 34;

/// What a guest sends first.
pub fn proof_of_secret(session: &dyn Session, invite: &Invite) -> Vec<u8> {
    proof_by(invite, |value, label| {
        session.export_keying_material(value, label, b"")
    })
}

pub(crate) fn proof_by(
    invite: &Invite,
    export: impl FnOnce(&mut [u8], &[u8]) -> Result<(), ExportKeyingMaterialError>,
) -> Vec<u8> {
    let value = session_value(export);
    let mut bytes = PROTOCOL_VERSION.to_be_bytes().to_vec();
    if let Some(value) = value {
        bytes.extend(hmac::sign(&key(&invite.secret), &value).as_ref());
    }
    // With no session value there is no proof, and the host will say so.
    bytes.resize(PROOF_BYTES, 0);
    bytes
}

/// Whether the host may let a guest in.
pub fn check_proof(
    session: &dyn Session,
    identity: &Identity,
    sent: &[u8; PROOF_BYTES],
) -> Result<(), Goodbye> {
    let (version, proof) = sent.split_at(2);
    if version != PROTOCOL_VERSION.to_be_bytes() {
        return Err(Goodbye::OtherVersion);
    }
    session_value(|value, label| session.export_keying_material(value, label, b""))
        .and_then(|value| hmac::verify(&key(&identity.secret), &value, proof).ok())
        .ok_or(Goodbye::WrongSecret)
}

fn key(secret: &Secret) -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, secret)
}

fn session_value(
    export: impl FnOnce(&mut [u8], &[u8]) -> Result<(), ExportKeyingMaterialError>,
) -> Option<[u8; 32]> {
    let mut value = [0; 32];
    export(&mut value, b"EXPORTER-backswing-knock").ok()?;
    Some(value)
}
