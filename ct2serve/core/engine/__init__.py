"""From tokens to tokens: devices, batches, and the one adapter to CTranslate2."""
