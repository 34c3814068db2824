// Far above any real manifest (the API server takes 3 MiB for one object), and low enough that a wrong
// file gets a message instead of exhausting memory.

export const MIB = 1024 * 1024;
export const MAX_FILE_BYTES = 16 * MIB;
/** Keys, values and punctuation in one document: what the parser's memory grows with. */
export const MAX_DOCUMENT_TOKENS = 1_000_000;
export const MAX_DEPTH = 100;
/** What aliases may add to one document, roughly as bytes of JSON. */
export const MAX_ALIAS_BYTES = 8 * MIB;
