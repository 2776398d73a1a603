// -ftrivial-auto-var-init=pattern
int main(int count, char **arguments) {
    unsigned scalar;
    struct { char small; long large; } record;
    unsigned char array[count + 2];
    return !(scalar == 0xfefefefe && ((unsigned char *)&record)[1] == 0xfe && array[2] == 0xfe);
}
