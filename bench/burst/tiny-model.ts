const WIDTH = 32
const SPECIAL = ["<unk>", "<s>", "</s>"]
const BYTES = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`)
const ALIGNMENT = 32

/** The token that stands for one byte. */
export const tokenOf = (byte: number) => SPECIAL.length + byte

const u32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer)
const u64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer)
const text = (value: string) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)])

/** Each value starts with GGUF's number for its type. */
const integer = (value: number) => [u32(4), u32(value)]
const float = (value: number) => [u32(6), Buffer.from(Float32Array.of(value).buffer)]
const string = (value: string) => [u32(8), text(value)]
const list = (type: number, items: Buffer[]) => [u32(9), u32(type), u64(items.length), ...items]

/** A GGUF file: one Llama layer of random weights, with a token for each byte. */
export function tinyModel(): Buffer {
  const tokens = [...SPECIAL, ...BYTES]
  const [unknown, control, byte] = [2, 3, 6]
  const settings = {
    "general.architecture": string("llama"),
    "llama.context_length": integer(131_072),
    "llama.embedding_length": integer(WIDTH),
    "llama.feed_forward_length": integer(WIDTH),
    "llama.block_count": integer(1),
    "llama.attention.head_count": integer(1),
    "llama.attention.layer_norm_rms_epsilon": float(1e-5),
    "tokenizer.ggml.model": string("llama"),
    "tokenizer.ggml.tokens": list(8, tokens.map(text)),
    "tokenizer.ggml.token_type": list(5, [unknown, control, control, ...BYTES.map(() => byte)].map(u32)),
  }
  const squares = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]
  const shapes: [name: string, ...sizes: number[]][] = [
    ["token_embd", WIDTH, tokens.length],
    ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name): [string, number] => [name, WIDTH]),
    ...squares.map((name): [string, number, number] => [`blk.0.${name}`, WIDTH, WIDTH]),
  ]

  let weights = 0
  const tensors = shapes.flatMap(([name, ...sizes]) => {
    const offset = weights * Float32Array.BYTES_PER_ELEMENT
    weights += sizes.reduce((product, size) => product * size)
    return [text(`${name}.weight`), u32(sizes.length), ...sizes.map(u64), u32(0), u64(offset)]
  })
  const entries = Object.entries(settings).flatMap(([key, value]) => [text(key), ...value])
  const counts = [u64(shapes.length), u64(Object.keys(settings).length)]
  const header = Buffer.concat([Buffer.from("GGUF"), u32(3), ...counts, ...entries, ...tensors])
  const data = Float32Array.from({ length: weights }, () => (Math.random() - 0.5) / 10)
  return Buffer.concat([header, Buffer.alloc(-header.length & (ALIGNMENT - 1)), Buffer.from(data.buffer)])
}
