// Uses functions, a constant and a recursive type of library.cl.
struct Node { global struct Node* next; float weight; };

extern constant float bias;
float total(global struct Node* list);
int clamp_index(int index, int count);

kernel void weigh(global struct Node* lists, global float* out, int count) {
    int index = clamp_index(get_global_id(0), count);
    out[index] = sqrt(total(lists + index)) + bias;
}
