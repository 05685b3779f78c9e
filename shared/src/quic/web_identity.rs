//! The certificates and secrets that browsers are admitted by.
//!
//! Each week's follow from the host's [`Identity`], so nothing more is stored, and a host that
//! starts again has the same ones.

use std::fmt::Display;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use ring::hmac;
use ring::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair};
use rustls::sign::CertifiedKey;

use super::tls;
use crate::web_invite::{CERTIFICATE_MARGIN, WebToken, Week};
use crate::wire::web::{ANSWER_BYTES, Nonce, signed_text};
use crate::{Address, Identity, IdentityError, WebInvite};

/// Who a host is to browsers. Dates are times since the start of 1970.
pub struct WebIdentity {
    seed: hmac::Key,
    present: RwLock<Present>,
}

struct Present {
    certificate: Arc<CertifiedKey>,
    token: WebToken,
    last_weeks_token: WebToken,
}

crate::opaque_debug!(WebIdentity);

impl WebIdentity {
    /// That of `identity` at `date`.
    pub fn new(identity: &Identity, date: Duration) -> Result<Self, IdentityError> {
        let seed = [&identity.key[..], &identity.secret].concat();
        let seed = hmac::Key::new(hmac::HMAC_SHA256, &seed);
        let present = RwLock::new(Present::new(&seed, Week::of(date))?);
        Ok(Self { seed, present })
    }

    /// Takes the certificate of another week, if `date` is in one. Open connections carry on.
    pub fn set_date(&self, date: Duration) -> Result<(), IdentityError> {
        let week = Week::of(date);
        if self.present().token.week != week {
            let next = Present::new(&self.seed, week)?;
            *self.present.write().unwrap_or_else(PoisonError::into_inner) = next;
        }
        Ok(())
    }

    /// An invite for this week and the next.
    pub fn invite(&self, address: Address) -> WebInvite {
        WebInvite::new(address, self.present().token.clone())
    }

    /// Whether a browser's answer to `nonce` shows that it has an invite that has not expired.
    pub fn accepts(&self, nonce: &Nonce, answer: &[u8; ANSWER_BYTES]) -> bool {
        let present = self.present();
        let (week, proof) = answer.split_at(2);
        [&present.token, &present.last_weeks_token]
            .into_iter()
            .filter(|token| token.week.0.to_be_bytes() == week)
            .any(|token| {
                let key = hmac::Key::new(hmac::HMAC_SHA256, &token.secret);
                hmac::verify(&key, &signed_text(token, nonce), proof).is_ok()
            })
    }

    pub(super) fn certificate(&self) -> Arc<CertifiedKey> {
        self.present().certificate.clone()
    }

    fn present(&self) -> RwLockReadGuard<'_, Present> {
        self.present.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Present {
    fn new(seed: &hmac::Key, week: Week) -> Result<Self, IdentityError> {
        let last = Certificate::new(seed, week.plus(-1))?;
        let this = Certificate::new(seed, week)?;
        let next = Certificate::new(seed, week.plus(1))?;
        let token = |week, certificates: [&Certificate; 2]| WebToken {
            week,
            fingerprints: certificates.map(|certificate| tls::fingerprint(&certificate.der)),
            secret: derive(seed, "secret", week),
        };
        Ok(Self {
            certificate: tls::certified_key(&this.der, &this.key).map_err(cannot_generate)?,
            token: token(week, [&this, &next]),
            last_weeks_token: token(week.plus(-1), [&last, &this]),
        })
    }
}

/// Up to 32 secret bytes, which differ for each purpose and week.
fn derive<const N: usize>(seed: &hmac::Key, purpose: &str, week: Week) -> [u8; N] {
    let text = format!("backswing-web {purpose} {}", week.0);
    let tag = hmac::sign(seed, text.as_bytes());
    std::array::from_fn(|index| tag.as_ref()[index])
}

/// Self-signed with P-256, which is the only kind that browsers will pin.
struct Certificate {
    der: Vec<u8>,
    /// In PKCS #8.
    key: Vec<u8>,
}

impl Certificate {
    fn new(seed: &hmac::Key, week: Week) -> Result<Self, IdentityError> {
        let algorithm = &ECDSA_P256_SHA256_ASN1_SIGNING;
        let random = derive::<32>(seed, "key", week);
        let key =
            EcdsaKeyPair::generate_pkcs8(algorithm, &fixed(&random)).map_err(cannot_generate)?;
        let hedge = derive(seed, "hedge", week);
        let pair = EcdsaKeyPair::from_pkcs8(algorithm, key.as_ref(), &fixed(&hedge))
            .map_err(cannot_generate)?;

        let mut params =
            rcgen::CertificateParams::new(["backswing".to_owned()]).map_err(cannot_generate)?;
        let epoch = rcgen::date_time_ymd(1970, 1, 1);
        params.not_before = epoch + week.start() - CERTIFICATE_MARGIN;
        params.not_after = epoch + week.plus(1).start() + CERTIFICATE_MARGIN;
        let certificate = params
            .self_signed(&RepeatableSigner { pair, hedge })
            .map_err(cannot_generate)?;
        Ok(Self {
            der: certificate.der().to_vec(),
            key: key.as_ref().to_vec(),
        })
    }
}

/// Always gives a message the same signature, and so a certificate the same fingerprint.
///
/// That is safe because ring hashes the key and the message into each ECDSA nonce, much as
/// RFC 6979 does. Handshakes are signed by rustls, with the system's randomness.
struct RepeatableSigner {
    pair: EcdsaKeyPair,
    hedge: [u8; 32],
}

impl rcgen::PublicKeyData for RepeatableSigner {
    fn der_bytes(&self) -> &[u8] {
        self.pair.public_key().as_ref()
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        &rcgen::PKCS_ECDSA_P256_SHA256
    }
}

impl rcgen::SigningKey for RepeatableSigner {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        match self.pair.sign(&fixed(&self.hedge), message) {
            Ok(signature) => Ok(signature.as_ref().to_vec()),
            Err(_) => Err(rcgen::Error::RingUnspecified),
        }
    }
}

#[allow(deprecated, reason = "ring has no other way to make a key from a seed")]
fn fixed(bytes: &[u8; 32]) -> impl ring::rand::SecureRandom {
    ring::test::rand::FixedSliceRandom { bytes }
}

fn cannot_generate(error: impl Display) -> IdentityError {
    IdentityError::Generate(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host_in(week: u16) -> WebIdentity {
        let identity = Identity::from_parts([1; 32], [2; 16]).unwrap();
        WebIdentity::new(&identity, Week(week).start()).unwrap()
    }

    #[test]
    fn an_invite_names_the_certificates_of_its_week_and_the_next_and_no_later_one() {
        let invite = host_in(2900).invite("host:1".parse().unwrap());
        let is_named = |week| {
            let served = tls::fingerprint(&host_in(week).certificate().cert[0]);
            invite.token().fingerprints.contains(&served)
        };
        assert_eq!(
            [2899, 2900, 2901, 2902].map(is_named),
            [false, true, true, false]
        );
    }
}
