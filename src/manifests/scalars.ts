// Unquoted YAML as kubectl reads it, which is neither YAML 1.1 nor 1.2: `yes` is a boolean and both `0644`
// and `0o644` are octal, but dates and `1:30` stay text.

type Scalar = string | number | bigint | boolean | null;

const spellings = (words: string, value: Scalar): [string, Scalar][] =>
  words.split(' ').map((word) => [word, value]);

const WORDS = new Map<string, Scalar>([
  ...spellings('y Y yes Yes YES true True TRUE on On ON', true),
  ...spellings('n N no No NO false False FALSE off Off OFF', false),
  ...spellings('~ null Null NULL', null),
  ...spellings('.inf .Inf .INF +.inf +.Inf +.INF', Infinity),
  ...spellings('-.inf -.Inf -.INF', -Infinity),
  ...spellings('.nan .NaN .NAN', NaN),
  ['', null],
]);

const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
/** After a leading point, an underscore counts only between two digits. */
const STRAY_UNDERSCORE = /(?<!\d)_|_(?!\d)/;

function readInteger(digits: string): number | bigint | undefined {
  const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
  if (magnitude === undefined) return undefined;
  const unsigned = BigInt(magnitude.replace(/^0(?=\d)/, '0o'));
  const value = sign === '-' ? -unsigned : unsigned;
  if (BigInt.asIntN(64, value) === value) return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  // Kubernetes keeps 64 signed bits exactly, and rounds what is larger.
  return sign === '' && BigInt.asUintN(64, value) === value ? Number(value) : undefined;
}

export function readPlainScalar(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (text.startsWith('.') ? STRAY_UNDERSCORE.test(text) : !/^[-+\d]/.test(text)) return text;
  const digits = text.replaceAll('_', '');
  const integer = readInteger(digits);
  if (integer !== undefined) return integer;
  // Adding zero turns -0 into 0.
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) + 0 : text;
}
