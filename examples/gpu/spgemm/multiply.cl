#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

// Row r of A times B is the merge of the rows of B that A's entries pick. One work-item merges
// them with a heap, whose keys hold a column of B above the number of the entry of A. So sums run
// in the order of A's entries, and give the same bits as on the CPU.
#define KEY(column, entry) ((ulong)(column) << 32 | (entry))

void sift(global ulong *heap, uint size, uint at, ulong key) {
	for (uint child; (child = 2 * at + 1) < size; at = child) {
		if (child + 1 < size && heap[child + 1] < heap[child]) child++;
		if (key <= heap[child]) break;
		heap[at] = heap[child];
	}
	heap[at] = key;
}

// Without fill it only stores each row's length in c_starts[row + 1].
// heaps and cursors have room for each entry of A.
kernel void multiply(
	int height, int fill, global ulong *heaps, global long *cursors,
	global const long *a_starts, global const int *a_columns, global const double *a_values,
	global const long *b_starts, global const int *b_columns, global const double *b_values,
	global long *c_starts, global int *c_columns, global double *c_values)
{
	int row = get_global_id(0);
	if (row >= height) return;
	long first = a_starts[row];
	global ulong *heap = heaps + first;
	uint size = 0;
	for (long i = first; i < a_starts[row + 1]; i++) {
		cursors[i] = b_starts[a_columns[i]];
		if (cursors[i] < b_starts[a_columns[i] + 1]) heap[size++] = KEY(b_columns[cursors[i]], i - first);
	}
	for (uint at = size / 2; at-- > 0;) sift(heap, size, at, heap[at]);

	long out = fill ? c_starts[row] : 0;
	while (size > 0) {
		int column = heap[0] >> 32;
		double sum = 0;
		while (size > 0 && heap[0] >> 32 == column) {
			long i = first + (uint)heap[0], j = cursors[i]++;
			if (fill) sum += a_values[i] * b_values[j];
			ulong next = j + 1 < b_starts[a_columns[i] + 1] ? KEY(b_columns[j + 1], i - first) : heap[--size];
			sift(heap, size, 0, next);
		}
		if (fill) {
			c_columns[out] = column;
			c_values[out] = sum;
		}
		out++;
	}
	if (!fill) c_starts[row + 1] = out;
}
