// A model of random weights in llama.cpp's GGUF format. It shows what a server accepts and reuses, not how a
// trained model chooses.

const WIDTH = 64;
const ALIGNMENT = 32;
const BYTES = Array.from(
  { length: 256 },
  (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`,
);
const TOKENS = ['<unk>', '<s>', '</s>', ...BYTES, '▁'];
/** Unknown, two of control, the bytes, and one that is normal. */
const TOKEN_TYPES = [2, 3, 3, ...BYTES.map(() => 6), 1];

const bytesOf = (numbers: Uint32Array | BigUint64Array | Float32Array) => Buffer.from(numbers.buffer);
const u32 = (value: number) => bytesOf(Uint32Array.of(value));
const u64 = (value: number) => bytesOf(BigUint64Array.of(BigInt(value)));
const f32 = (value: number) => bytesOf(Float32Array.of(value));
const text = (value: string) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);

const [UINT32, INT32, FLOAT32, STRING, ARRAY] = [4, 5, 6, 8, 9];
const list = (type: number, items: Buffer[]) => [u32(ARRAY), u32(type), u64(items.length), ...items];

const METADATA = {
  'general.architecture': [u32(STRING), text('llama')],
  'llama.context_length': [u32(UINT32), u32(32_768)],
  'llama.embedding_length': [u32(UINT32), u32(WIDTH)],
  'llama.feed_forward_length': [u32(UINT32), u32(WIDTH)],
  'llama.block_count': [u32(UINT32), u32(1)],
  'llama.attention.head_count': [u32(UINT32), u32(1)],
  'llama.attention.layer_norm_rms_epsilon': [u32(FLOAT32), f32(1e-5)],
  'tokenizer.ggml.model': [u32(STRING), text('llama')],
  'tokenizer.ggml.tokens': list(STRING, TOKENS.map(text)),
  'tokenizer.ggml.scores': list(
    FLOAT32,
    TOKENS.map(() => f32(0)),
  ),
  'tokenizer.ggml.token_type': list(INT32, TOKEN_TYPES.map(u32)),
};

/** How readily it writes a token: only ASCII, and it soon closes whatever a grammar lets it open. */
function leaning(token: number) {
  const letter = String.fromCharCode(token - 3);
  return /["}\]]/.test(letter) ? 0.5 : /[\w{[:,]/.test(letter) ? 0 : -3;
}

export function tinyModel(): Buffer {
  let seed = 1;
  const noise = () => ((seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647 - 0.5) / 20;
  const matrix = (rows: number, first: (row: number) => number = noise) => ({
    shape: [WIDTH, rows],
    data: Float32Array.from({ length: WIDTH * rows }, (_, at) => (at % WIDTH ? noise() : first(at / WIDTH))),
  });
  const norm = { shape: [WIDTH], data: new Float32Array(WIDTH).fill(1) };
  const inner = 'attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down'.split(' ');
  // Every token's first dimension is 1, so the output's first column works as a bias.
  const tensors = Object.entries({
    token_embd: matrix(TOKENS.length, () => 1),
    output: matrix(TOKENS.length, leaning),
    output_norm: norm,
    'blk.0.attn_norm': norm,
    'blk.0.ffn_norm': norm,
    ...Object.fromEntries(inner.map((name) => [`blk.0.${name}`, matrix(WIDTH)])),
  });

  let offset = 0;
  const entries = tensors.flatMap(([name, { shape, data }]) => {
    const entry = [text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(offset)];
    offset += data.byteLength;
    return entry;
  });
  const metadata = Object.entries(METADATA);
  const head = Buffer.concat([
    Buffer.from('GGUF'),
    u32(3),
    u64(tensors.length),
    u64(metadata.length),
    ...metadata.flatMap(([key, value]) => [text(key), ...value]),
    ...entries,
  ]);
  const padding = Buffer.alloc((ALIGNMENT - (head.length % ALIGNMENT)) % ALIGNMENT);
  return Buffer.concat([head, padding, ...tensors.map(([, { data }]) => bytesOf(data))]);
}
