typedef struct { uint start, count; } slot;

#define MAX_PROBES 128

bool in_token(global const uchar *text, uint size, uint at) {
	if (at >= size) return false;
	uchar b = text[at];
	return b >= 0x80 || (uchar)(b - '0') < 10 || (uchar)((b | 0x20) - 'a') < 26;
}

bool is_token(global const uchar *text, uint size, uint other, uint start, uint length) {
	for (uint i = 0; i < length; i++)
		if (other + i >= size || text[other + i] != text[start + i]) return false;
	return !in_token(text, size, other + length);
}

// One work-item looks at each byte, and those at the start of a token count it in a hash table.
// Slots point into the text, so tokens are compared in full and collisions do no harm.
kernel void count(global const uchar *text, uint size, volatile global slot *table, uint slots) {
	uint start = get_global_id(0);
	if (!in_token(text, size, start) || (start > 0 && in_token(text, size, start - 1))) return;

	uint hash = 2166136261u, length = 0; // FNV-1a
	for (; in_token(text, size, start + length); length++)
		hash = (hash ^ text[start + length]) * 16777619u;
	hash ^= hash >> 15;

	for (uint probe = 0; probe < MAX_PROBES && table[slots].count == 0; probe++) {
		hash += probe;
		volatile global slot *s = &table[hash & (slots - 1)];
		uint owner = s->start;
		if (owner == 0) owner = atomic_cmpxchg(&s->start, 0, start + 1);
		if (owner == 0 || is_token(text, size, owner - 1, start, length)) {
			atomic_inc(&s->count);
			return;
		}
	}
	table[slots].count = 1;
}
