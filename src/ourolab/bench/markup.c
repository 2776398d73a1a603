/* Writes a catalogue in XML, and parses it with Expat. */
#include "expat.h"
#include "samples.h"

static char text[8 << 20];

static void element(void *context, const char *name, const char **attributes) {
  for (hash += *name; *attributes; attributes++) hash = hash * 31 + **attributes;
}

static void characters(void *context, const char *start, int length) { hash = hash * 31 + length; }

int main(void) {
  char *end = text + sprintf(text, "<catalogue xmlns:p='urn:prices'>\n");
  while (end < text + sizeof text - 1000) {
    end += sprintf(end, "<item id='%u' ", noise(20));
    end += sprintf(end, "kind=\"k%u\"><name>Caf\xc3\xa9 &amp; ", noise(4));
    for (unsigned words = noise(4); words--;) end += sprintf(end, "%x ", noise(1 + noise(4)));
    end += sprintf(end, "</name>\n  <p:cost p:unit='&#8364;'>%u</p:cost><!-- note --></item>\n", noise(12));
  }
  end += sprintf(end, "</catalogue>");
  for (int time = 0; time < 8; time++) {
    XML_Parser parser = time % 2 ? XML_ParserCreateNS(NULL, ' ') : XML_ParserCreate(NULL);
    XML_SetHashSalt(parser, 1); /* or each run would lay out its heap differently */
    XML_SetStartElementHandler(parser, element), XML_SetCharacterDataHandler(parser, characters);
    int status = XML_Parse(parser, text, end - text, 1);
    printf("%d %08x\n", status, hash);
    XML_ParserFree(parser);
  }
}
