/* Hashes, ciphers and modular powers from Mbed TLS, each fed what the one before it made. */
#include <stdio.h>

#include "mbedtls/aes.h"
#include "mbedtls/bignum.h"
#include "mbedtls/chachapoly.h"
#include "mbedtls/sha1.h"
#include "mbedtls/sha256.h"
#include "mbedtls/sha512.h"

static unsigned char text[1 << 20], key[64], tag[16];

int main(void) {
  mbedtls_aes_context aes;
  mbedtls_chachapoly_context chacha;
  mbedtls_mpi base, exponent, modulus, power;
  mbedtls_aes_init(&aes), mbedtls_chachapoly_init(&chacha);
  mbedtls_mpi_init(&base), mbedtls_mpi_init(&exponent);
  mbedtls_mpi_init(&modulus), mbedtls_mpi_init(&power);
  for (int round = 0; round < 40; round++) {
    mbedtls_sha512_ret(text, sizeof text, key, 0);
    mbedtls_aes_setkey_enc(&aes, key, 128);
    mbedtls_aes_crypt_cbc(&aes, MBEDTLS_AES_ENCRYPT, sizeof text, tag, text, text);
    mbedtls_sha256_ret(text, sizeof text, key, 0);
    mbedtls_chachapoly_setkey(&chacha, key);
    mbedtls_chachapoly_encrypt_and_tag(&chacha, sizeof text, key + 32, 0, 0, text, text, tag);
    text[767] |= 1;
    mbedtls_mpi_read_binary(&base, text, 250);
    mbedtls_mpi_read_binary(&exponent, text + 256, 256);
    mbedtls_mpi_read_binary(&modulus, text + 512, 256);
    mbedtls_mpi_exp_mod(&power, &base, &exponent, &modulus, 0);
    mbedtls_mpi_write_binary(&power, text, 256);
    mbedtls_sha1_ret(text, sizeof text, key);
  }
  for (int i = 0; i < 20; i++) printf("%02x", key[i]);
  printf("\n");
}
